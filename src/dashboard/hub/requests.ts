import { type PageOperation, SECRET_HEADER } from "../../contract/dashboard.ts";
import { type ErrorCode, RelayError } from "../../contract/errors.ts";
import { allInert } from "../../contract/inert.ts";
import type { Arguments, Output } from "../../contract/operations/index.ts";

/** Unlike a cookie, what is stored here is not given to the other ports of this host. */
const SECRET = "team-relay-secret";

/** Dispatches "refused" when the hub no longer takes the cookie or the secret. */
export const session = new EventTarget();

/** Rejects with a `RelayError`. Every string in the answer has had its control characters spelled out. */
export async function request<Result>(path: string, body?: object): Promise<Result> {
  const headers = { [SECRET_HEADER]: secret() };
  const options = body
    ? {
        method: "POST",
        headers: { ...headers, "content-type": "application/json" },
        body: JSON.stringify(body),
      }
    : { headers };
  let answer: { error?: { code: ErrorCode; message: string } };
  try {
    const response = await fetch(`/dashboard${path}`, options);
    answer = allInert(await response.json());
  } catch (cause) {
    throw new RelayError("HUB_UNAVAILABLE", "The hub does not answer. `team-relay dashboard` starts it.", {
      cause,
    });
  }
  if (answer.error?.code === "UNAUTHORIZED") session.dispatchEvent(new Event("refused"));
  if (answer.error?.code) throw new RelayError(answer.error.code, answer.error.message);
  return answer as Result;
}

export function call<Name extends PageOperation>(name: Name, input: Arguments<Name>): Promise<Output<Name>> {
  return request(`/call/${name}`, input);
}

export async function signIn(code: string): Promise<void> {
  localStorage.setItem(SECRET, (await request<{ secret: string }>("/sign-in", { code })).secret);
}

/** Empty in a browser that has signed in only at another port. */
export function secret(): string {
  return localStorage.getItem(SECRET) ?? "";
}

/** Starts a run in a project, with a manager session of its own. */
export function startRun(
  start: Omit<Arguments<"run_launch">, "ticket" | "hostId"> & { project: string },
): Promise<{ runId: string }> {
  return request("/runs", start);
}
