/** The result of one of `doctor`'s checks. */
export interface Finding {
  readonly status: "ok" | "warning" | "failed";
  readonly message: string;
}

export const ok = (message: string): Finding => ({ status: "ok", message });
export const warning = (message: string): Finding => ({ status: "warning", message });
export const failed = (message: string): Finding => ({ status: "failed", message });
