import type { ClusterClient, ConnectCluster } from "../../contract/cluster-client.ts";
import { RelayError } from "../../contract/errors.ts";

/** The cluster that a client has last named to this hub. Nothing is loaded or connected until it is used. */
export class Membership {
  readonly #connect: ConnectCluster | undefined;
  readonly #listeners = new Set<(stream: string) => void>();
  #url: string | undefined;
  #client: Promise<ClusterClient> | undefined;

  constructor(connect: ConnectCluster | undefined) {
    this.#connect = connect;
  }

  get isJoined(): boolean {
    return this.#url !== undefined;
  }

  join(url: string): void {
    if (url === this.#url) return;
    void this.close();
    this.#url = url;
  }

  /** After a failure, the next call connects anew. */
  client(): Promise<ClusterClient> {
    if (this.#url === undefined || !this.#connect) {
      const message = "That needs a cluster. Set TEAM_RELAY_CLUSTER to its database, and try again.";
      return Promise.reject(new RelayError("NOT_FOUND", message));
    }
    if (this.#client) return this.#client;
    const connecting = this.#connect(this.#url, (stream) => {
      for (const listener of this.#listeners) listener(stream);
    });
    connecting.catch(() => {
      if (this.#client === connecting) this.#client = undefined;
    });
    this.#client = connecting;
    return connecting;
  }

  /** The listener gets the id of each remote run that changes, or `workers`. */
  onChange(listener: (stream: string) => void): void {
    this.#listeners.add(listener);
  }

  async close(): Promise<void> {
    const client = this.#client;
    this.#client = undefined;
    await client?.then((open) => open.close()).catch(() => undefined);
  }
}
