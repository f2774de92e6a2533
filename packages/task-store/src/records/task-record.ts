import { plainConstructor } from "../data/plain-constructor.js";
import type { Change, Task } from "../model.js";

const PlainTask = plainConstructor<Task, [fields: Task]>(function (fields) {
  this.id = fields.id;
  this.sequence = fields.sequence;
  this.job = fields.job;
  this.instance = fields.instance;
  this.status = fields.status;
  this.host = fields.host;
  this.agentId = fields.agentId;
  this.ports = fields.ports;
  this.devices = fields.devices;
  this.reservation = fields.reservation;
  this.failureCount = fields.failureCount;
  this.timesPartitioned = fields.timesPartitioned;
  this.ancestorId = fields.ancestorId;
  this.events = fields.events;
  this.config = fields.config;
  this.spec = fields.spec;
  this.result = fields.result;
});

/** A frozen plain object, with the one hidden class that all tasks have. */
export function taskRecord<Config>(fields: Task<Config>): Task<Config> {
  return Object.freeze(new PlainTask(fields)) as Task<Config>;
}

const TaskChange = plainConstructor<Change<unknown, "task">, [key: string, before?: Task, after?: Task]>(
  function (key, before, after) {
    this.kind = "task";
    this.key = key;
    this.before = before;
    this.after = after;
  },
);

export function taskChange<Config>(key: string, before?: Task<Config>, after?: Task<Config>): Change<Config> {
  return new TaskChange(key, before, after) as Change<Config>;
}

/** One for each count of ports, since a constructor's objects are as large as the largest of its first few. */
const SMALL_PORTS = Array.from({ length: 4 }, () => plainConstructor<Task["ports"], []>(function Ports() {}));

/** An empty object with room for `count` ports. A literal has room for four, however few it gets. */
export function emptyPorts(count: number): Task["ports"] {
  const Ports = SMALL_PORTS[count];
  return Ports ? new Ports() : {};
}
