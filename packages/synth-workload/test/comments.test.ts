import { describe, expect, test } from "vitest";
import { parseNodeFile, readWorkload } from "../src/index.js";
import { jobsOf, read, write } from "./helpers.js";

const T0 = "2025-03-03T00:00:00";
const COMMENTS = ["# end", "  # indented", "#", '# see "a","b" or,"c', "# one, two|three", "#####"];
const namesOf = ({ jobs }) => jobs.map(({ name }) => name);

describe.each([
  ["CSV", "name,submit_s,duration_s", (name) => `${name},0,100`],
  ["sacct", "JobID|Submit|Elapsed|NCPUS", (name) => `${name}|${T0}|01:00|1`],
  ["sacct with text last", "JobID|Submit|Elapsed|NCPUS|JobName", (name) => `${name}|${T0}|01:00|1|x`],
])("%s", (_, header, row) => {
  test.each(COMMENTS)("%j changes nothing, wherever it is", async (comment) => {
    const clean = await read([header, row(1), row(2)].join("\n"));
    const { jobs, skipped, notes } = await read(["", header, row(1), row(2), ""].join(`\n${comment}\n`).trim());
    expect([jobs, skipped, notes]).toEqual([clean.jobs, clean.skipped, clean.notes]);
  });

  test("a row that starts with # is counted", async () => {
    const workload = await read([header, row(1), row("#2"), row("# 3"), row(4)].join("\n"));
    expect(namesOf(workload)).toEqual(["1", "4"]);
    expect(workload.skipped).toEqual([{ reason: "commented out with #", count: 2 }]);
    expect(workload.notes).toContainEqual(expect.stringMatching(/^row 3 starts with #/));
  });

  test("the header may start with #", async () => {
    expect(namesOf(await read(`# ${header}\n${row(7)}`))).toEqual(["7"]);
  });

  test("a header that is commented out gives way to the one below it", async () => {
    expect(namesOf(await read([`# old${header.slice(4)}`, header, row(7)].join("\n")))).toEqual(["7"]);
  });
});

test("comments count in the number of a row", async () => {
  await expect(read("submit_s,duration_s\n# a\n# b\n0,x")).rejects.toThrow("row 4");
});

test("a name in quotes is kept, and is written so", async () => {
  const workload = await read('name,submit_s,duration_s\n"#12",0,5\n"# a, b",,\n#N/A,1,5');
  expect([namesOf(workload), workload.skipped]).toEqual([["#12", "#N/A"], []]);
  expect(namesOf(await read((await write(workload, "csv")).text))).toEqual(["#12", "#N/A"]);
});

test("a # inside a cell of several lines is text, however the file is cut into chunks", async () => {
  const rows = '"a\n#1,2\n# b",0,5\n# 5,"wide\n#c,0,5\nd,0,5\n'.repeat(4000);
  const text = `name,submit_s,duration_s\n${rows}# end`;
  for (const size of [7, 1001, text.length]) {
    const workload = await readWorkload(async function* () {
      for (let at = 0; at < text.length; at += size) yield text.slice(at, at + size);
    });
    expect(namesOf({ jobs: await jobsOf(workload) }).join()).toBe(Array(4000).fill("a\n#1,2\n# b,d").join());
    expect(workload.skipped).toEqual([{ reason: "commented out with #", count: 4000 }]);
  }
});

test("a # in sacct's text of several lines is text", async () => {
  const workload = await read(
    `JobID|SubmitLine|Submit|Elapsed|NCPUS\n1|sbatch --wrap a\n# b\n# c|${T0}|01:00|1\n# end`,
  );
  expect([namesOf(workload), workload.skipped]).toEqual([["1"], []]);
});

describe("node files", () => {
  const clean = parseNodeFile("name,count,cpu\nbig,2,8");

  test.each([...COMMENTS, "# saved,,", '"# saved, with a comma",,'])("%j changes nothing", (comment) => {
    const text = ["", "name,count,cpu", "big,2,8", ""].join(`\n${comment}\n`);
    expect(parseNodeFile(text, { onWarning: (warning) => expect.fail(warning) })).toEqual(clean);
  });

  test.each(["# name,count,cpu", "name,#nodes,# CPUs", "name,# of nodes,cpu"])("%j is a header", (header) => {
    expect(parseNodeFile(`${header}\nbig,2,8`)).toEqual(clean);
  });

  test("a row that is commented out is left out and named", () => {
    const warnings = [];
    const text = "# name,cpu\nname,count,cpu\nbig,2,8\n# old,4,8\n#older,4,8";
    expect(parseNodeFile(text, { onWarning: (warning) => warnings.push(warning) })).toEqual(clean);
    expect(warnings).toEqual(["row 4 starts with #, so it is left out as a comment, with 1 more like it"]);
  });
});
