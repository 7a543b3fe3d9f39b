import type { Driver } from "../tests/rig/drivers/driver.ts";
import type { Scope } from "./stage/scope.ts";

export type Unit = "ms" | "MB" | "bytes" | "a second" | "";

/** A bound on the figure itself, on its ratio to the baseline, or on what it adds to the baseline. */
export interface Target {
  readonly on: "value" | "ratio" | "excess";
  readonly atMost?: number;
  readonly atLeast?: number;
}

export interface Finding {
  readonly what: string;
  readonly unit: Unit;
  readonly samples: readonly number[];
  readonly baseline?: readonly number[];
  /** Without one, the figure only informs. */
  readonly target?: Target;
}

export interface Conditions {
  /** Ends with the row. */
  readonly scope: Scope;
  /** The version of OpenCode to measure on. */
  readonly driver: Driver;
  /** Replaces the row's own number of samples. */
  readonly samples?: number;
}

/** Throws if the work that it measures goes wrong, so that a failure never passes for speed. */
export type Row = (conditions: Conditions) => Promise<Finding[]>;
