import {
  checkAmount,
  checkArray,
  checkBoolean,
  checkBound,
  checkCount,
  checkCountOrInfinity,
  checkFinite,
  checkKeys,
  checkName,
  checkObject,
  checkPositive,
  checkString,
  invalid,
} from "@schedkit/internal/checks";
import { equalData, setField } from "../data/plain-data.js";
import type { Constraint, Rerun, Resources, TaskSpec, TaskSpecInput } from "../model.js";

export function toResources(resources: unknown, label: string, copy: Resources = {}): Resources {
  const amounts = checkObject(resources, label);
  for (const name in amounts) {
    const amount = amounts[name];
    if (!Number.isFinite(amount) || (amount as number) < 0) {
      invalid(`${label}.${name}`, "a finite number, 0 or more", amount);
    }
    setField(copy, name, amount);
  }
  return Object.freeze(copy);
}

export function toStrings(values: unknown, label: string): readonly string[] {
  return Object.freeze(
    Array.from(checkArray(values as unknown[], label), (value) => checkString(value, `Each of ${label}`)),
  );
}

function toTraceContext(input: unknown, label: string): Readonly<Record<string, string>> {
  const fields = Object.entries(checkObject(input, label));
  return Object.freeze(
    Object.fromEntries(fields.map(([name, value]) => [name, checkString(value, `${label}.${name}`)])),
  );
}

const LIMIT_FIELDS = ["attribute", "limit"];
const VALUE_FIELDS = ["attribute", "values", "negated"];

function toConstraint(input: unknown, label: string): Constraint {
  const { attribute, limit, values, negated = false } = checkObject(input, label);
  checkKeys(input, limit === undefined ? VALUE_FIELDS : LIMIT_FIELDS, label);
  const name = checkString(attribute, `${label}.attribute`);
  if (limit !== undefined) return Object.freeze({ attribute: name, limit: checkCount(limit, `${label}.limit`) });
  const listed = toStrings(values, `${label}.values`);
  return Object.freeze(
    checkBoolean(negated, `${label}.negated`)
      ? { attribute: name, values: listed, negated: true }
      : { attribute: name, values: listed },
  );
}

function toConstraints(input: unknown, label: string): readonly Constraint[] {
  return Object.freeze(
    Array.from(checkArray(input as unknown[], label), (item, i) => toConstraint(item, `${label}.${i}`)),
  );
}

export function toDevices(input: unknown, label: string): readonly number[] {
  const devices = Array.from(checkArray(input as unknown[], label), (each) => checkCount(each, `Each of ${label}`));
  if (new Set(devices).size < devices.length) invalid(label, "a list of different numbers", devices.join());
  return Object.freeze(devices);
}

export type Check<Value> = (value: unknown, label: string) => Value;
type Checks<Fields> = { readonly [Field in keyof Fields]-?: Check<Fields[Field]> };

/** The check of an object that has some of these fields, and all of those that are `required`. */
export function objectOf<Fields>(checks: Checks<Fields>, required: readonly string[] = []): Check<Fields> {
  const known = Object.keys(checks);
  const rules = known.map((key) => ({ key, check: checks[key as keyof Fields], isRequired: required.includes(key) }));
  return (input, label) => {
    checkKeys(input, known, label);
    const given = input as Record<string, unknown>;
    const fields: Record<string, unknown> = {};
    for (const { key, check, isRequired } of rules) {
      const value = given[key];
      if (value !== undefined || isRequired) fields[key] = check(value, `${label}.${key}`);
    }
    return Object.freeze(fields) as Fields;
  };
}

const FIELDS: Checks<TaskSpec> = {
  service: checkBoolean,
  retries: checkCountOrInfinity,
  resources: toResources,
  constraints: toConstraints,
  priority: checkFinite,
  preemptible: checkBoolean,
  stage: checkCount,
  gang: checkBoolean,
  queue: checkName,
  user: checkName,
  weight: checkPositive,
  deadlineMs: checkFinite,
  reserve: checkBoolean,
  notBeforeMs: checkFinite,
  requestedMs: checkBound,
  timeoutMs: checkBound,
  partitionTimeoutMs: checkBound,
  portNames: toStrings,
  backoff: objectOf({ initialMs: checkAmount, maxMs: checkBound }),
  trace: toTraceContext,
  rerun: objectOf<Rerun>(
    { count: checkCount, crashes: checkCount, delayMs: checkAmount, suspect: objectOf({ host: checkName }) },
    ["count", "crashes"],
  ),
};
const FIELD_NAMES = Object.keys(FIELDS);
const NO_RESOURCES: Resources = Object.freeze({});
const NO_CONSTRAINTS: readonly Constraint[] = Object.freeze([]);

/** Checks a spec, fills in its defaults and freezes it, as `createTasks` does. */
export function toTaskSpec(input: TaskSpecInput): TaskSpec {
  return toSpecLike(input, undefined);
}

/** `like` is an earlier spec. Its parts are used again where they are equal, as they mostly are. */
export function toSpecLike(input: TaskSpecInput, like: TaskSpec | undefined): TaskSpec {
  checkKeys(input, FIELD_NAMES, "A spec");
  const spec: Record<string, unknown> = {
    service: false,
    retries: 0,
    resources: NO_RESOURCES,
    constraints: NO_CONSTRAINTS,
    priority: 0,
    preemptible: false,
    stage: 0,
    gang: false,
  } satisfies TaskSpec;
  for (const key in input) {
    const field = key as keyof TaskSpec;
    const given = input[field];
    if (given === undefined) continue;
    const known = like?.[field];
    spec[field] = equalData(known, given) ? known : FIELDS[field](given, `spec.${field}`);
  }
  if (input.reserve && (input.deadlineMs === undefined || !Number.isFinite(input.requestedMs ?? input.timeoutMs))) {
    throw new TypeError("spec.reserve needs a deadlineMs, and a finite requestedMs or timeoutMs");
  }
  return Object.freeze(spec) as unknown as TaskSpec;
}
