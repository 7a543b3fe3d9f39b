/** `TEST_ALL=1` adds the combinations and seeds that CI has no time for. */
export const testsAll = process.env.TEST_ALL === "1";
