import type { VNode } from "preact";
import type { FailureRecord } from "../../contract/failures.ts";
import { Fold, Output } from "./panel.tsx";

/** The provider's own words for a failure, if it gave any. */
export function ProviderDetails({ failure }: { failure?: FailureRecord }): VNode | null {
  if (!failure?.details) return null;
  return (
    <Fold summary="Details from the provider">
      <Output label="Details from the provider" text={failure.details} />
    </Fold>
  );
}
