import { Body, HIDDEN_REDIRECT, type Sender, tooLarge } from "./sender.js";

export function fetchSender(fetcher: typeof fetch): Sender {
  return async (url, request) => {
    const response = await fetcher(url, { method: "POST", ...request });
    const isHidden = response.type === "opaqueredirect";
    return {
      status: isHidden ? HIDDEN_REDIRECT : response.status,
      location: response.headers?.get("location") ?? undefined,
      mediaType: response.headers?.get("content-type") ?? undefined,
      read: (maxBytes) => readBody(response, maxBytes),
      discard: () => response.body?.cancel(),
    };
  };
}

async function readBody(response: Response, maxBytes: number): Promise<Uint8Array> {
  const body = new Body(maxBytes);
  const reader = response.body?.getReader();
  if (!reader) return body.join();
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    if (body.add(part.value)) continue;
    await reader.cancel();
    throw tooLarge(maxBytes);
  }
  return body.join();
}
