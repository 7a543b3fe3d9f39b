import { z } from "zod";

// The parts of a query string that several routes take.

export const wholeNumber = z.coerce.number().int().min(0);

/** A position of a run's journal. Without one, the present is meant. */
export const Position = z.object({ at: wholeNumber.optional() });

export function paging(usualLimit: number, largestLimit: number) {
  return z.object({
    offset: wholeNumber.default(0),
    limit: wholeNumber.max(largestLimit).default(usualLimit),
  });
}

export const RunPaging = paging(25, 200);
