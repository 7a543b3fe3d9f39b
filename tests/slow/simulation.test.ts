import { describe } from "vitest";
import { testSeeds } from "../simulation/seeds.ts";

describe("the simulation", () => testSeeds(41, 200));
