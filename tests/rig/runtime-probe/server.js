// A second plugin for OpenCode, through which a test calls the runtime of the first.
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";

const shared = (name) => globalThis[Symbol.for(`opencode-team-relay.${name}`)];
const heard = new Map();
/** A runtime knows a prompt that is sent again by its identity. */
const prompts = new Map();

async function call({ directory, method, args }) {
  const { instance } = (shared("v1.directories") ?? shared("v2.directories")).get(directory);
  const { runtime, activity } = await instance.ready();
  const [first, second] = args;
  switch (method) {
    case "listen":
      heard.set(first, []);
      return void activity.listen(first, (event) => heard.get(first).push(event));
    case "heard":
      return heard.get(first);
    case "isSettled":
      return activity.isSettled(first);
    case "prompt":
      if (!prompts.has(second.key)) prompts.set(second.key, second);
      return runtime.prompt(first, prompts.get(second.key));
    default:
      return runtime[method](...args);
  }
}

function listen() {
  globalThis.runtimeProbe ??= createServer(async (request, response) => {
    const answer = await call(await json(request)).then(
      (result) => ({ result }),
      ({ code, message }) => ({ error: { code, message } }),
    );
    response.end(JSON.stringify(answer));
  }).listen(0, "127.0.0.1", () =>
    writeFileSync(
      join(process.env.HOME, "runtime-probe.port"),
      String(globalThis.runtimeProbe.address().port),
    ),
  );
}

export default {
  id: "runtime-probe",
  async server() {
    listen();
    return {};
  },
  setup: listen,
};
