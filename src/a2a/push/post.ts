import { request as httpRequest } from "node:http";
import { request as httpsRequest } from "node:https";
import ipaddr from "ipaddr.js";
import type { Guard } from "./guard.ts";
import type { Target } from "./webhooks.ts";

const TIMEOUT_MS = 15_000;

export interface Notification {
  body: string;
  contentType: string;
}

/** Resolves with the HTTP status. It follows no redirect, reads no reply, and asks DNS only through the guard. */
export async function post(
  guard: Guard,
  target: Target,
  notification: Notification,
  stop: AbortSignal,
): Promise<number> {
  let failure: unknown = new Error("The host has no address.");
  for (const address of await guard.addressesOf(new URL(target.url))) {
    try {
      return await postTo(address, target, notification, stop);
    } catch (error) {
      failure = error;
    }
  }
  throw failure;
}

function postTo(
  address: string,
  target: Target,
  { body, contentType }: Notification,
  stop: AbortSignal,
): Promise<number> {
  const { token, authentication } = target;
  const { protocol, host, hostname, port, pathname, search } = new URL(target.url);
  const headers = {
    host,
    "content-type": contentType,
    ...(token && { "x-a2a-notification-token": token }),
    ...(authentication?.credentials && {
      authorization: `${authentication.scheme} ${authentication.credentials}`,
    }),
  };
  // The certificate must be the name's, though the connection goes to the address.
  const servername = ipaddr.isValid(hostname.replace(/^\[|\]$/g, "")) ? undefined : hostname;
  const options = {
    method: "POST",
    hostname: address,
    port,
    path: pathname + search,
    headers,
    servername,
    agent: false,
    signal: stop,
  };
  return new Promise((resolve, reject) => {
    const request = (protocol === "https:" ? httpsRequest : httpRequest)(options, (response) => {
      resolve(response.statusCode ?? 0);
      response.destroy();
    });
    const timer = setTimeout(
      () => request.destroy(new Error("It did not answer in time.")),
      TIMEOUT_MS,
    ).unref();
    request.on("close", () => clearTimeout(timer));
    request.on("error", reject);
    request.end(body);
  });
}
