import { clipped, NAME_LENGTH } from "../../format.js";
import type { Run } from "../../results.js";
import { SERIES_COLOURS } from "../charts/frame.js";
import { type Markup, markup } from "../markup.js";

/** The runs that are shown in detail: as many as there are colours to tell apart. */
export class ShownRuns {
  readonly runs: readonly Run[];

  constructor(all: readonly Run[]) {
    this.runs = all.slice(0, SERIES_COLOURS.length);
  }

  colourOf(run: Run): string {
    return SERIES_COLOURS[this.runs.indexOf(run)] ?? "transparent";
  }

  nameOf(run: Run): Markup {
    return markup`<i class="swatch" style="background:${this.colourOf(run)}"></i>${clipped(run.label, 2 * NAME_LENGTH)}`;
  }

  legend(): Markup {
    return markup`<div class="legend">${this.runs.map((run) => markup`<span>${this.nameOf(run)}</span>`)}</div>`;
  }
}
