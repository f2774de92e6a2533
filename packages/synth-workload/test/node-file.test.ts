import { expect, test } from "vitest";
import { parseNodeFile } from "../src/index.js";
import { read } from "./helpers.js";

const gpuNodes = {
  name: "g",
  count: 10,
  resources: { cpu: 64, memory: 262_144, gpu: 8 },
  gpuModel: "a100",
  partitions: ["gpu", "all"],
};

test.each([
  '{"nodes":[{"node":"g","count":10,"cpu":64,"memory":262144,"gpus":8,"gpu_model":"a100","partitions":["gpu","all"]}]}',
  '[{"name":"g","count":10,"vcores":64,"memory-mb":262144,"yarn.io/gpu":8,"gpuModel":"a100","partition":"gpu, all"}]',
  '\uFEFF// ours\r\n{"type":"g","nodes":10,"resources":{"cores":64,"mem":"256G"},"gres":"gpu:a100:8","partitions":"gpu|all"}',
  '[{"name":"g","count":10,"cpu":64,"mem":"256G","gres":"gpu:a100:8","partitions":["gpu","all",],},]',
  'name,count,cpu_milli,memory_gb,gpu,model,partitions\ng,10,64000,256,8,a100,"gpu,all"\nnone,0,1,1,1,,\n',
  "Our nodes\r\n\r\nNode type;Count;Cores;Memory (GB);GPUs;GPU type;Partition\r\ng;10;64;256,0;8;a100;gpu,all\r\n;;\r\nTotal;10",
])("node types with counts: %j", (text) => {
  const onWarning = (warning) => expect.fail(warning);
  expect(parseNodeFile(text, { onWarning })).toEqual({ nodeCount: 10, rackCount: 1, nodes: [gpuNodes] });
});

test.each([
  ["gpu[01-08]", "", 8],
  ["gpu[01-08]", "8", 8],
  ["r[1-2]n[1,3], login", "", 5],
  ["n1,n2,n3", "", 3],
  ["a100[80GB]", "", 1],
  ["a100[80]", "4", 4],
  ["rack 2 [1-4]", "3", 3],
])("%j with the count %j is %i nodes", (name, count, nodeCount) => {
  expect(parseNodeFile(`name,count,cpu\n"${name}",${count},8`).nodeCount).toBe(nodeCount);
  expect(parseNodeFile(JSON.stringify([{ name, qty: count, cpu: 8 }])).nodeCount).toBe(nodeCount);
});

test.each(["gpu:a100:1(S:0,1),gpu:A100:1(S:2)", "gpu:v100:0,nic:1,gpu:a100:2,mps:100"])("%s is two A100s", (gres) => {
  expect(parseNodeFile(JSON.stringify([{ gres }])).nodes).toMatchObject([{ resources: { gpu: 2 }, gpuModel: "a100" }]);
});

test("the mark in 1,024 is settled by a later row or by the option", () => {
  const memoryOf = (text, options?) => parseNodeFile(text, options).nodes[0].resources.memory;
  expect(memoryOf("name;memory\na;1.024\nb;0,5")).toBe(1024);
  expect(memoryOf("name;memory\na;1,024", { decimal: "point" })).toBe(1024);
  expect(() => memoryOf("name;memory\na;1,024")).toThrow("--decimal");
});

test("a key that is not used is named", async () => {
  const warnings = [];
  const cluster = parseNodeFile('{"rack":"r","count":2,"nodes":[{"node":"a","cpu":4,"os":"linux","gpuz":2}]}', {
    onWarning: (warning) => warnings.push(warning),
  });
  expect(warnings).toEqual(['"count" is ignored', '"os" is ignored']);
  expect((await read("submit_s,duration_s\n0,5", { cluster })).notes).toEqual([
    'the nodes\' "gpuz" is read as a resource, but no job asks for it',
  ]);
});

test.each([
  '{"job.start.ms":0,"job.tasks":[{"duration.ms":5,"container.yarn.io/gpu":1}]}',
  '{"submitMs":0,"stages":[{"taskMs":[5],"resources":{"gpus":1}}]}',
  "submit,duration,resource:nvidia.com/gpu\n0,5,1",
  "submit,duration,gpu\n0,5,1",
])("the nodes' GPUs match those of %j", async (text) => {
  const { cluster, resources } = await read(text, { cluster: parseNodeFile('[{"yarn.io/gpu":4}]') });
  expect(cluster.nodes[0].resources).toEqual({ [resources.at(-1)]: 4 });
});

test.each([
  ['[{"gpu":1,"gpus":2}]', 'gives gpu twice, the second time as "gpus"'],
  ['[{"cpu":4,"count":1.5}]', "count must be a whole number"],
  ['[{"cpu":4,"count":1e9}]', "(nodes)"],
  ['[{"cpu":-4}]', "cpu must be 0 or more"],
  ["name,cpu\na,many", 'row 2: cpu must be a number, got "many"'],
  ["name,cpu\na,4\nas of March", 'row 3: "as of March" is not a row of the table'],
  ['[{"cpu":4,"count":"n/a"}]', 'count must be a whole number, 0 or more, got "n/a"'],
  ['[\n{"cpu":4},\n{"cpu":4, /* a\nb */\n"gpu" 1}]', /^line 5, column 7: not valid JSON: colon expected/],
  ['name,cpu,gres\na,4,"gpu:a100:1,gpu:v100:1"', /^row 2: .* several models.* --slurm$/],
  ["name,cpu,gres\na,4,gpu:a100:1 gpu:v100:1", "several models"],
  ['[{"gres":"gpu:a100:1,gpu:1"}]', "several models"],
  ['[{"gpu":2,"gres":"gpu:a100:4"}]', 'gpu is 2, but "gpu:a100:4" gives 4'],
  ["name,count,cpu\ngpu[01-08],2,4", 'row 2: "gpu[01-08]" names 8 nodes, but its count is 2'],
  ["name,cpu\ngpu[08-01],4", "not a number or a rising range"],
  ["name,cpu\ngpu[01-08,4", "unmatched bracket"],
  ["name,cpu\ngpu [01-08],4", "has a space"],
  ['name,cpu\n"a,4\nb,4', "row 2: a quoted cell is not closed"],
  ["[]", "has no nodes"],
  ["hello", "a node file is JSON, or a table"],
])("refuses %j", (text, message) => {
  expect(() => parseNodeFile(text)).toThrow(message);
});
