import {
  checkArray,
  checkCount,
  checkFinite,
  checkKeys,
  checkName,
  checkObject,
  checkOneOf,
  checkOptionalString,
} from "@schedkit/internal/checks";
import { frozenCopy } from "../data/plain-data.js";
import { TASK_STATUSES, type TaskStatus } from "../life-cycle/status.js";
import type { JobKey, Reservation, Task, TaskEvent, TaskInput } from "../model.js";
import type { SharedValues } from "./shared-values.js";
import { objectOf, toDevices, toResources } from "./spec.js";
import { emptyPorts, taskRecord } from "./task-record.js";
import type { Template } from "./template.js";

export interface TaskFactoryOptions {
  readonly newId: () => string;
  readonly schedulerName: string | undefined;
}

/** What a transition may record besides the status. */
export interface TaskUpdate {
  readonly message?: string | undefined;
  readonly host?: string | undefined;
  readonly agentId?: string | undefined;
  readonly ports?: Readonly<Record<string, number>> | undefined;
  readonly devices?: readonly number[] | undefined;
  /** Plain data to keep with the task, such as what the work returned. */
  readonly result?: unknown;
}

type History = readonly TaskEvent[];

const NO_EVENTS: History = Object.freeze([]);
const NO_PORTS: Task["ports"] = Object.freeze({});
const EVENT_FIELDS = ["timestampMs", "status", "message", "scheduler"];
const TASK_FIELDS: readonly (keyof Task)[] = [
  "id",
  "sequence",
  "job",
  "instance",
  "status",
  "host",
  "agentId",
  "ports",
  "devices",
  "reservation",
  "failureCount",
  "timesPartitioned",
  "ancestorId",
  "events",
  "config",
  "spec",
  "result",
];

const withoutDots = (part: string): string => (part.includes(".") ? part.replaceAll(".", "-") : part);

function toPorts(ports: Task["ports"] | undefined): Task["ports"] {
  if (ports === undefined || ports === NO_PORTS) return NO_PORTS;
  let count = 0;
  for (const _name in checkObject(ports, "ports")) count++;
  return count === 0 ? NO_PORTS : toResources(ports, "ports", emptyPorts(count));
}

const toPromise = objectOf({ host: checkName, startMs: checkFinite, devices: toDevices }, ["host", "startMs"]);
const toRefusal = objectOf({ refusal: checkName }, ["refusal"]);

function toReservation(input: Reservation): Reservation {
  return ("refusal" in checkObject(input, "reservation") ? toRefusal : toPromise)(input, "reservation");
}

function toResult(result: unknown): unknown {
  return result === undefined ? result : frozenCopy(result, "result");
}

function eventOf(timeMs: number, status: TaskStatus, message?: string, scheduler?: string): TaskEvent {
  // Whole, as Aurora's wire format needs, whatever the clock gives.
  const timestampMs = Math.floor(timeMs);
  // A field takes room even while it is undefined, and most events have no message.
  if (message !== undefined) return Object.freeze({ timestampMs, status, message, scheduler });
  return Object.freeze(scheduler === undefined ? { timestampMs, status } : { timestampMs, status, scheduler });
}

/** Parsing gives each event its own copy of a text that the task before had too. One copy is enough. */
function toEvent(input: TaskEvent, like: TaskEvent | undefined): TaskEvent {
  checkKeys(input, EVENT_FIELDS, "An event");
  const message = checkOptionalString(input.message, "An event's message");
  const scheduler = checkOptionalString(input.scheduler, "An event's scheduler");
  return eventOf(
    checkFinite(input.timestampMs, "An event's timestampMs"),
    checkOneOf(input.status, TASK_STATUSES, "An event's status"),
    like?.message === message ? like?.message : message,
    like?.scheduler === scheduler ? like?.scheduler : scheduler,
  );
}

function sameHistory(known: History, other: History): boolean {
  if (known.length !== other.length) return false;
  for (let i = 0; i < known.length; i++) {
    const a = known[i]!;
    const b = other[i];
    if (a.timestampMs !== b?.timestampMs || a.status !== b.status) return false;
    if (a.message !== b.message || a.scheduler !== b.scheduler) return false;
  }
  return true;
}

/** A task that keeps losing and regaining contact would otherwise grow its history without end. */
function withoutPartitionCycle(events: History): History {
  const repeats = events.at(-2)?.status === "PARTITIONED" && events.at(-3)?.status === events.at(-1)?.status;
  return repeats ? events.slice(0, -2) : events;
}

/** Builds every task record. */
export class TaskFactory<Config> {
  readonly #shared: SharedValues<Config>;
  readonly #options: TaskFactoryOptions;
  /** The latest history to end in each status. Tasks that move together share it. */
  readonly #recentSteps = new Map<TaskStatus, { from: History; event: TaskEvent; to: History }>();
  #recentImport = NO_EVENTS;
  #nextSequence = 0;

  constructor(shared: SharedValues<Config>, options: TaskFactoryOptions) {
    this.#shared = shared;
    this.#options = options;
  }

  /** PENDING tasks. */
  createAll(template: Template<Config>, instances: readonly number[], nowMs: number): Task<Config>[] {
    const idOf = this.#idsFor(template.job);
    const events = this.#append(NO_EVENTS, "PENDING", nowMs, undefined);
    return instances.map((instance) => this.#create(idOf(instance), template, instance, events));
  }

  replace(task: Task<Config>, status: TaskStatus, nowMs: number): Task<Config> {
    const id = this.#idsFor(task.job)(task.instance);
    return this.#create(id, task, task.instance, this.#append(NO_EVENTS, status, nowMs, undefined), task);
  }

  /** Gives the ids of one batch of a job's tasks. They differ by instance, so one UUID serves all. */
  #idsFor({ role, environment, name }: JobKey): (instance: number) => string {
    // Joining gives flat text. A UUID comes as a tree of some twenty pieces, which V8 would walk again for each id.
    const prefix = [withoutDots(role), withoutDots(environment), withoutDots(name), ""].join("-");
    const suffix = ["", this.#options.newId()].join("-");
    return (instance) => prefix + instance + suffix;
  }

  #create(
    id: string,
    template: Template<Config>,
    instance: number,
    events: History,
    ancestor?: Task<Config>,
  ): Task<Config> {
    return taskRecord({
      id,
      sequence: this.#nextSequence++,
      job: template.job,
      instance,
      status: events[0]!.status,
      host: undefined,
      agentId: undefined,
      ports: NO_PORTS,
      failureCount: ancestor?.failureCount ?? 0,
      timesPartitioned: 0,
      ancestorId: ancestor?.id,
      events,
      config: template.config,
      spec: template.spec,
      result: undefined,
    });
  }

  move(task: Task<Config>, status: TaskStatus, nowMs: number, failed: boolean, update: TaskUpdate): Task<Config> {
    const partitioned = status === "PARTITIONED";
    const history = partitioned ? withoutPartitionCycle(task.events) : task.events;
    return taskRecord({
      id: task.id,
      sequence: task.sequence,
      job: task.job,
      instance: task.instance,
      status,
      host: update.host === undefined ? task.host : checkName(update.host, "host"),
      agentId: checkOptionalString(update.agentId, "agentId") ?? task.agentId,
      ports: update.ports === undefined ? task.ports : toPorts(update.ports),
      devices: update.devices === undefined ? task.devices : toDevices(update.devices, "devices"),
      reservation: task.reservation,
      failureCount: task.failureCount + (failed ? 1 : 0),
      timesPartitioned: task.timesPartitioned + (partitioned ? 1 : 0),
      ancestorId: task.ancestorId,
      events: this.#append(history, status, nowMs, checkOptionalString(update.message, "message")),
      config: task.config,
      spec: task.spec,
      result: update.result === undefined ? task.result : toResult(update.result),
    });
  }

  withReservation(task: Task<Config>, reservation: Reservation): Task<Config> {
    return taskRecord({ ...task, reservation: toReservation(reservation) });
  }

  /** Checks and copies a task from elsewhere. Only a journal's tasks bring their own `sequence`. */
  adopt(input: TaskInput<Config>, sequence = this.#nextSequence): Task<Config> {
    checkKeys(input, TASK_FIELDS, "A task");
    const id = checkName(input.id, "A task's id");
    try {
      const { job, config, spec } = this.#shared.intern(input.job, input.config, input.spec);
      this.#nextSequence = Math.max(this.#nextSequence, sequence + 1);
      return taskRecord({
        id,
        sequence,
        job,
        instance: checkCount(input.instance, "instance"),
        status: checkOneOf(input.status, TASK_STATUSES, "status"),
        host: checkOptionalString(input.host, "host"),
        agentId: checkOptionalString(input.agentId, "agentId"),
        ports: toPorts(input.ports),
        devices: input.devices === undefined ? undefined : toDevices(input.devices, "devices"),
        reservation: input.reservation === undefined ? undefined : toReservation(input.reservation),
        failureCount: checkCount(input.failureCount ?? 0, "failureCount"),
        timesPartitioned: checkCount(input.timesPartitioned ?? 0, "timesPartitioned"),
        ancestorId: checkOptionalString(input.ancestorId, "ancestorId"),
        events: this.#adoptHistory(input.events ?? NO_EVENTS),
        config,
        spec,
        result: toResult(input.result),
      });
    } catch (error) {
      if (error instanceof Error) error.message = `Task ${id}: ${error.message}`;
      throw error;
    }
  }

  #adoptHistory(events: History): History {
    if (!sameHistory(this.#recentImport, checkArray(events, "events"))) {
      const recent = this.#recentImport;
      this.#recentImport = Object.freeze([...events].map((event, i) => toEvent(event, recent[i] ?? recent.at(-1))));
    }
    return this.#recentImport;
  }

  #append(from: History, status: TaskStatus, nowMs: number, message: string | undefined): History {
    const recent = this.#recentSteps.get(status);
    const sameEvent = recent?.event.timestampMs === Math.floor(nowMs) && recent.event.message === message;
    if (sameEvent && recent.from === from) return recent.to;
    const event = sameEvent ? recent.event : eventOf(nowMs, status, message, this.#options.schedulerName);
    // Sized exactly: spreading or pushing leaves spare capacity in every task's history.
    const to = new Array<TaskEvent>(from.length + 1);
    for (let i = 0; i < from.length; i++) to[i] = from[i]!;
    to[from.length] = event;
    this.#recentSteps.set(status, { from, event, to: Object.freeze(to) });
    return to;
  }
}
