import type { FastifyInstance } from "fastify";
import type { Home } from "../contract/home.ts";
import type { HubSettings } from "../contract/settings/load.ts";
import type { Relay } from "../relay/relay.ts";

export async function a2a(
  _app: FastifyInstance,
  _options: { relay: Relay; token: string; settings: HubSettings; home: Home },
): Promise<void> {}
