import type { Timer } from "@schedkit/scheduler";
import type { Scenario } from "../plan/scenarios.js";
import { limitMsOf } from "../plan/tasks.js";
import { partitionOf } from "../site/history.js";
import type { ActiveJob } from "./active-job.js";
import { Calendar } from "./calendar.js";
import { Dependencies } from "./dependencies.js";
import { type Gate, UserGate } from "./gates.js";
import { PartitionGate } from "./partition-gate.js";
import { drawStartDelays } from "./start-delays.js";
import { LATE, type World } from "./world.js";

/** Where a job goes once nothing holds it back. */
export interface Destination {
  ask(active: ActiveJob): void;
  /** Takes back a job that has not started. */
  withdraw(active: ActiveJob): void;
}

/** A job's way from its submission to its end. */
interface Passage {
  readonly active: ActiveJob;
  readonly destination: Destination;
  readonly gates: readonly Gate[];
  /** Its place in the order of becoming eligible. */
  turn: number;
  /** How many of the gates it has entered. One more than all means that the scheduler has it. */
  entered: number;
  closing: Timer | undefined;
  reason: string | undefined;
}

/** Keeps jobs from the scheduler while they are not eligible, or while a site rule holds them. */
export class Admission {
  onLetThrough: (active: ActiveJob) => void = () => {};
  readonly #passages = new Map<ActiveJob, Passage>();
  readonly #users = new Map<string, Gate>();
  readonly #partitions = new Map<string, Gate>();
  readonly #calendar: Calendar;
  readonly #dependencies: Dependencies;
  readonly #startDelaysMs: Float64Array | undefined;
  /** By the time at which they may start again. */
  readonly #paused = new Map<number, Passage[]>();
  #turns = 0;

  private constructor(
    private readonly scenario: Scenario,
    private readonly world: World,
  ) {
    this.#calendar = new Calendar(scenario.rules ?? {});
    this.#dependencies = new Dependencies(scenario.survey, world);
    this.#startDelaysMs = drawStartDelays(scenario);
  }

  /** Undefined if nothing can hold a job back. */
  static async open(scenario: Scenario, world: World): Promise<Admission | undefined> {
    const { rules, ranking, survey } = scenario;
    if (!(rules ?? ranking) && survey.heldJobs + survey.firstDependants.size === 0) return undefined;
    const admission = new Admission(scenario, world);
    for (const limit of rules?.users ?? []) {
      admission.#users.set(
        limit.name,
        new UserGate(limit, "Site rule: its user was at the limit", world, ranking?.isBefore),
      );
    }
    for (const { name } of rules?.chains ?? []) {
      admission.#users.set(name, new UserGate({ name, jobs: 1 }, "Site rule: its user's jobs run in a chain", world));
    }
    for (const limit of rules?.partitions ?? []) {
      const reason = `Site rule: ${limit.name} was at its limit`;
      admission.#partitions.set(limit.name, await PartitionGate.open(limit, reason, scenario, world));
    }
    return admission;
  }

  submitted(active: ActiveJob, destination: Destination): void {
    const { job } = active;
    const gates = [this.#users.get(job.user), this.#partitions.get(partitionOf(job))].filter((gate) => !!gate);
    const reason = "The trace says that it was not eligible yet";
    const passage: Passage = { active, destination, gates, turn: 0, entered: 0, closing: undefined, reason };
    this.#passages.set(active, passage);
    const { dependencies = [], heldMs = 0 } = job;
    const known = dependencies.filter((each) => this.#dependencies.isKnown(each));
    if (known.length > 0) passage.reason = "It waited for a job that it depends on";
    // The recorded hold was the wait for those jobs, which may now take another time.
    const eligibleMs = active.submitMs + (known.length > 0 && known.length === dependencies.length ? 0 : heldMs);
    if (known.length === 0 && heldMs === 0) this.#becomeEligible(passage);
    else this.#dependencies.whenMet(known, eligibleMs, () => this.#becomeEligible(passage));
  }

  /** For a job that has been given nodes. False if it has been withdrawn instead. */
  start(active: ActiveJob): boolean {
    const { gates, closing } = this.#passages.get(active)!;
    if (gates.at(-1)?.start?.(active) === false) return false;
    closing?.cancel();
    this.#dependencies.started(active);
    return true;
  }

  ended(active: ActiveJob): void {
    this.#dependencies.ended(active);
    const passage = this.#passages.get(active);
    if (passage === undefined) return;
    this.#passages.delete(active);
    this.#leaveGates(passage);
  }

  /** Undefined once the scheduler has the job. */
  whyHeld(active: ActiveJob): string | undefined {
    return this.#passages.get(active)?.reason;
  }

  #becomeEligible(passage: Passage): void {
    passage.turn = this.#turns++;
    passage.active.eligibleMs = this.world.clock.now();
    this.scenario.ranking?.rank(passage.active, passage.turn);
    const delayMs = this.#startDelaysMs?.[passage.active.index];
    if (delayMs) {
      passage.reason = "Site rule: its start delay had not passed";
      this.world.clock.at(passage.active.eligibleMs + delayMs, () => this.#setOut(passage), LATE);
    } else this.#setOut(passage);
  }

  #setOut(passage: Passage): void {
    const { clock } = this.world;
    const closed = this.#calendar.nextClosed(clock.now(), limitMsOf(passage.active.job));
    if (closed !== undefined && closed.fromMs <= clock.now()) {
      this.#pause(passage, closed.toMs);
      return;
    }
    passage.closing = closed && clock.at(closed.fromMs, () => this.#pause(passage, closed.toMs));
    this.#goOn(passage);
  }

  #goOn(passage: Passage): void {
    const gate = passage.gates[passage.entered++];
    passage.reason = gate?.reason;
    if (gate === undefined) {
      passage.destination.ask(passage.active);
      this.onLetThrough(passage.active);
      return;
    }
    gate.enter(
      passage.active,
      () => this.#goOn(passage),
      () => this.#takeBack(passage, gate),
    );
  }

  #takeBack(passage: Passage, gate: Gate): void {
    passage.entered--;
    passage.reason = gate.reason;
    passage.destination.withdraw(passage.active);
  }

  /** A job that may not start gives up its places, which shorter jobs may still use. */
  #pause(passage: Passage, untilMs: number): void {
    if (passage.entered > passage.gates.length) passage.destination.withdraw(passage.active);
    this.#leaveGates(passage);
    passage.reason = "Site rule: it could not start in an outage or a stall";
    const others = this.#paused.get(untilMs);
    if (others !== undefined) others.push(passage);
    else {
      this.#paused.set(untilMs, [passage]);
      this.world.clock.at(untilMs, () => this.#resume(untilMs));
    }
  }

  #resume(atMs: number): void {
    const passages = this.#paused.get(atMs)!.sort((a, b) => a.turn - b.turn);
    this.#paused.delete(atMs);
    for (const passage of passages) this.#setOut(passage);
  }

  #leaveGates(passage: Passage): void {
    passage.closing?.cancel();
    for (const gate of passage.gates.slice(0, passage.entered)) gate.leave(passage.active);
    passage.entered = 0;
  }
}
