import { getEventListeners } from "node:events";
import { expect, it, vi } from "vitest";
import { auroraClient } from "../../src/client/index.js";
import { controlledJournal, job, key, outcome } from "../aurora/fixtures.js";
import { listening, started } from "../server/http.js";

const credentials = { username: "root", password: "r00t" };
const users = { root: { password: "r00t", admin: true } };
const redirectTo = (url) => (request, response) => response.writeHead(307, { location: url + request.url }).end();
const reply = (responseCode) => (_, response) => response.end(JSON.stringify({ responseCode, details: [] }));

it("gives tasks as the store's flat records", async () => {
  const { store, client } = await started();
  await client.createJob(job());
  const { tasks } = (await client.getTasksStatus({ role: "www" })).result.scheduleStatusResult;
  expect(tasks).toEqual(
    store.tasks().map((task) => ({ ...task, sequence: 0, spec: expect.objectContaining({ service: false }) })),
  );
});

it("follows the leader's redirect and remembers it", async () => {
  const { url } = await started();
  const follower = vi.fn(redirectTo(url));
  const client = auroraClient(await listening(follower));
  expect(outcome(await client.createJob(job()))).toBe("OK");
  expect(outcome(await client.killTasks(key()))).toBe("OK");
  expect(follower).toHaveBeenCalledOnce();
});

it("sends credentials only to the servers that it was given", async () => {
  const { url } = await started({ users });
  const follower = await listening(redirectTo(url));
  await expect(auroraClient(follower, { credentials }).getJobs()).rejects.toThrow("The credentials were not sent");
  expect(outcome(await auroraClient([follower, url], { credentials }).getJobs())).toBe("OK");

  const stranger = vi.fn(reply("OK"));
  const client = auroraClient(await listening(redirectTo(await listening(stranger))), {
    credentials,
    protocol: "plain-json",
  });
  await client.getJobs();
  await client.getJobs();
  expect(stranger.mock.calls.map(([request]) => request.headers.authorization)).toEqual([undefined, undefined]);
});

it("tries the listed servers where a browser hides the redirect", async () => {
  const { url } = await started({ users });
  const fetch = vi.fn(globalThis.fetch).mockResolvedValueOnce({ type: "opaqueredirect" });
  const client = auroraClient([await listening(redirectTo(url)), url], { credentials, fetch });
  expect(outcome(await client.createJob(job()))).toBe("OK");
  expect(fetch.mock.calls.map(([, { redirect }]) => redirect)).toEqual(["manual", "manual"]);
});

it("refuses redirects that loop or leave HTTPS", async () => {
  const loop = await listening(redirectTo(""));
  await expect(auroraClient(loop).getJobs()).rejects.toMatchObject({ code: "REDIRECT" });
  const fetch = vi.fn(
    async () => new Response(null, { status: 307, headers: { location: "http://plain.example/api" } }),
  );
  await expect(auroraClient("https://safe.example", { fetch }).getJobs()).rejects.toThrow("not HTTPS");
  expect(fetch).toHaveBeenCalledOnce();
});

it.each([
  ["a dropped connection", (request) => request.socket.destroy()],
  ["a gateway's error", (_, response) => response.writeHead(503).end()],
])("after %s, repeats a read but not a write", async (_, fail) => {
  const server = vi.fn(reply("OK")).mockImplementationOnce(fail).mockImplementationOnce(fail);
  const client = auroraClient(await listening(server), { protocol: "plain-json" });
  await expect(client.addInstances({ jobKey: key() }, 1)).rejects.toMatchObject({ name: "ClientError" });
  expect(server).toHaveBeenCalledOnce();
  expect(outcome(await client.getJobs())).toBe("OK");
  expect(server).toHaveBeenCalledTimes(3);
});

it("repeats a write that was certainly not made, on the next server", async () => {
  const gone = await started();
  await gone.server.close();
  const journal = controlledJournal();
  vi.spyOn(journal, "commit").mockRejectedValueOnce(new Error("disk full"));
  const { url, store } = await started({ onError() {} }, { journal });
  expect(outcome(await auroraClient([gone.url, url]).createJob(job()))).toBe("OK");
  expect(store.count()).toBe(2);
});

it("times out and cancels, also in the middle of a reply", async () => {
  const client = auroraClient(await listening((_, response) => response.write("x")));
  await expect(client.with({ timeoutMs: 50 }).getJobs()).rejects.toMatchObject({ code: "TIMEOUT" });
  const controller = new AbortController();
  const call = client.with({ signal: controller.signal }).getJobs();
  controller.abort(new Error("no longer wanted"));
  await expect(call).rejects.toThrow("no longer wanted");
});

it("times out even if its fetch takes no notice", async () => {
  const client = auroraClient("http://localhost", { fetch: () => new Promise(() => {}), timeoutMs: 20 });
  await expect(client.getJobs()).rejects.toMatchObject({ code: "TIMEOUT" });
});

it("cancels many calls with one listener on their signal", async () => {
  const controller = new AbortController();
  const client = auroraClient(await listening(() => {}), { signal: controller.signal });
  const calls = Promise.allSettled(Array.from({ length: 20 }, () => client.getJobs()));
  expect(getEventListeners(controller.signal, "abort")).toHaveLength(1);
  controller.abort("enough");
  expect(await calls).toEqual(new Array(20).fill({ status: "rejected", reason: "enough" }));
  expect(getEventListeners(controller.signal, "abort")).toHaveLength(0);
});

it.each([
  [101, { connection: "upgrade", upgrade: "other" }, "switched to another protocol"],
  [200, { "content-type": "text/html; charset=utf-8" }, "answered with a web page"],
  [302, { location: "/login" }, "redirect to /login"],
])("says what came in place of a reply with the status %i", async (status, headers, message) => {
  const url = await listening((_, response) => response.writeHead(status, headers).end());
  await expect(auroraClient(url, { retries: 0 }).getJobs()).rejects.toThrow(message);
});

it("refuses misuse before sending anything", async () => {
  const fetch = vi.fn();
  expect(() => auroraClient("localhost:8081")).toThrow("must be a URL");
  expect(() => auroraClient("http://a:b@localhost")).toThrow("not in the URL");
  expect(() => auroraClient("http://localhost", { protocol: "xml" })).toThrow("protocol must be one of");
  expect(() => auroraClient("http://localhost", { gzip: "no" })).toThrow("gzip");
  expect(() => auroraClient("http://localhost").with({ timeout: 1 })).toThrow('no field "timeout"');
  await expect(auroraClient("http://localhost", { fetch }).getTasksStatus({ name: "web" })).rejects.toThrow(
    'no field "name"',
  );
  expect(fetch).not.toHaveBeenCalled();
});
