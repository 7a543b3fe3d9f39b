/** OpenCode's two parts of `provider/model`. A model's own id may hold slashes. */
export interface ModelRef {
  providerID: string;
  id: string;
}

export function splitModel(model: string): ModelRef {
  const [providerID = "", ...rest] = model.split("/");
  return { providerID, id: rest.join("/") };
}

export function joinModel({ providerID, id }: ModelRef): string {
  return `${providerID}/${id}`;
}
