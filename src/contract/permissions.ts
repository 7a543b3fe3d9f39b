import { z } from "zod";

/** One of OpenCode's permission rules. In a list, the last one that matches wins. */
export const PermissionRule = z.object({
  permission: z.string(),
  pattern: z.string(),
  action: z.enum(["allow", "ask", "deny"]),
});
export type PermissionRule = z.infer<typeof PermissionRule>;
