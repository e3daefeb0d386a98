/** Checks on callers' arguments, for what protobuf would silently turn into something else. */

import { InvalidArgumentError } from "./errors.js";
import { UpsertMode } from "./generated/intentd/v1/intent_service.js";
import type { ByName, Mode } from "./values.js";

const MODES: Record<Mode, UpsertMode> = {
  replace: UpsertMode.UPSERT_MODE_REPLACE,
  append: UpsertMode.UPSERT_MODE_APPEND,
  replace_all: UpsertMode.UPSERT_MODE_REPLACE_ALL,
};

export function text(value: string, name: string): string {
  if (typeof value !== "string") {
    throw new InvalidArgumentError(`${name} must be a string, not ${typeof value}.`);
  }
  if (!value.isWellFormed()) {
    const remedy = "Check how it was cut or decoded.";
    throw new InvalidArgumentError(`${name} holds a lone surrogate. ${remedy}`);
  }
  return value;
}

/** Refuses a bare string, which would otherwise be read as a list of its letters. */
export function listed<T>(values: Iterable<T>, name: string): T[] {
  if (typeof values !== "object" || values === null || !(Symbol.iterator in values)) {
    const remedy = "Put a single value in brackets.";
    throw new InvalidArgumentError(`${name} must be a list, not ${typeof values}. ${remedy}`);
  }
  return [...values];
}

export function texts(values: Iterable<string>, name: string): string[] {
  return listed(values, name).map((value, index) => text(value, `${name}[${index}]`));
}

export function textList(values: Iterable<string> | undefined, name: string) {
  return values === undefined ? undefined : { values: texts(values, name) };
}

export function count<T extends number | undefined>(value: T, name: string): T {
  if (value !== undefined && !(Number.isInteger(value) && value >= 0 && value < 2 ** 32)) {
    throw new InvalidArgumentError(`${name} is ${value}. Give a whole number from 0.`);
  }
  return value;
}

export function mapped<T, R>(
  given: ByName<T> | undefined,
  name: string,
  convert: (value: T, where: string) => R,
): Map<string, R> {
  if (given !== undefined && (typeof given !== "object" || !given || Array.isArray(given))) {
    throw new InvalidArgumentError(`${name} must be an object or a Map, by name.`);
  }
  const entries: [string, T][] = given instanceof Map ? [...given] : Object.entries(given ?? {});
  return new Map(
    entries.map(([key, value]) => [
      text(key, `a key of ${name}`),
      convert(value, `${name}[${JSON.stringify(key)}]`),
    ]),
  );
}

export function mode(given: Mode | undefined): UpsertMode | undefined {
  if (given !== undefined && !Object.hasOwn(MODES, given)) {
    const choices = Object.keys(MODES).join(", ");
    throw new InvalidArgumentError(`mode "${given}" is unknown. Choose from: ${choices}.`);
  }
  return given && MODES[given];
}
