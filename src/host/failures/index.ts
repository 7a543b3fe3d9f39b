export type { Classification, FailureKind } from "../../contract/failures.ts";
export { classifyFailure } from "./classify-failure.ts";
export type { ProviderError } from "./evidence.ts";
export { sanitize } from "./sanitize.ts";
