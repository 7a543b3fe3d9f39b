import ipaddr from "ipaddr.js";
import { type Clock, sleep } from "../../contract/clock.ts";
import { Refusal } from "../errors.ts";

/** A name that is slow to resolve is looked at again before each delivery anyway. */
const PATIENCE_MS = 2000;

/** Gives every address of a host name. */
export type Resolver = (hostname: string) => Promise<string[]>;

export interface Guard {
  /** The addresses to connect to, which are the very ones that were checked. Rejects with a `Refusal` if barred. */
  addressesOf(url: URL): Promise<string[]>;
  /** Tells a caller at once of a webhook that could never be called. */
  refuseIfBarred(url: string): Promise<void>;
}

/** Keeps a caller from having the hub call into the machine or the network that it runs in. */
export function createGuard(allow: readonly string[], resolve: Resolver, clock: Clock): Guard {
  async function addressesOf(url: URL): Promise<string[]> {
    const host = url.hostname.replace(/^\[|\]$/g, "");
    const addresses = ipaddr.isValid(host) ? [host] : await resolve(host);
    const isAllowed = (address: string): boolean => allow.some((entry) => names(entry, url, address));
    if (addresses.every((address) => isPublic(address) || isAllowed(address))) return addresses;
    throw new Refusal(
      "INVALID_PARAMS",
      `${url.host} is a loopback, private or link-local address. The relay's owner can name it in a2a.webhookAllow.`,
    );
  }

  return {
    addressesOf,
    async refuseIfBarred(url) {
      await Promise.race([addressesOf(new URL(url)), sleep(clock, PATIENCE_MS)]).catch((error: unknown) => {
        if (error instanceof Refusal) throw error;
      });
    },
  };
}

function isPublic(text: string): boolean {
  const address = ipaddr.process(text);
  return address.range() === "unicast" && (address.kind() === "ipv4" || isIn(address, "2000::/3"));
}

/** An entry is a host, a host with a port, an address, or a range such as 10.0.0.0/8. */
function names(entry: string, { hostname, port, protocol }: URL, text: string): boolean {
  const address = ipaddr.process(text);
  if (ipaddr.isValidCIDR(entry)) return isIn(address, entry);
  const withPort = `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`;
  return [hostname, withPort, address.toString()].includes(entry.toLowerCase());
}

function isIn(address: ipaddr.IPv4 | ipaddr.IPv6, cidr: string): boolean {
  const [network, bits] = ipaddr.parseCIDR(cidr);
  return network.kind() === address.kind() && address.match(network, bits);
}
