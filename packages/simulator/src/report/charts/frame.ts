import { type Content, type Markup, markup } from "../markup.js";

/** Each colour reads on a white page and on a dark one, so an SVG needs no styles from outside. */
export const INK = "#737d89";
export const SERIES_COLOURS = [
  "#3b82f6",
  "#ea7a1e",
  "#12a37f",
  "#b45ad6",
  "#e0485f",
  "#0ea5c6",
  "#a38a00",
  "#8b7265",
  "#e667b0",
];

export function svg(width: number, height: number, description: string, content: Content): Markup {
  return markup`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}" height="${height}"
    role="img" aria-label="${description}" font-family="system-ui,sans-serif" font-size="12" fill="${INK}">${content}</svg>`;
}

export function gridLine(path: Markup): Markup {
  return markup`<path d="${path}" stroke="${INK}" stroke-opacity=".22"/>`;
}
