/** A server plugin cannot show a toast. It sends this event, and the plugin's part in the TUI shows it. */
export const toastChannel = {
  id: "team-relay",
  methods: {},
  events: { toast: { schema: { type: "object" } } },
} as const;

export const TOAST_EVENT = `rpc.${toastChannel.id}.toast` as const;
