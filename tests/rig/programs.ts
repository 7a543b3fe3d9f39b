import which from "which";

/** For `skipIf`. */
export const lacks = (program: string) => !which.sync(program, { nothrow: true });
