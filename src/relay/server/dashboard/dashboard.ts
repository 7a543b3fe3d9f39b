import type { FastifyInstance } from "fastify";
import type { Home } from "../../../contract/home.ts";
import type { Relay } from "../../relay.ts";

export async function dashboard(
  _app: FastifyInstance,
  _options: { relay: Relay; token: string; home: Home },
): Promise<void> {}
