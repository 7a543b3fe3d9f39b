/** One `provider/model`. A local model's name may hold spaces and slashes, but a comma would make it a list. */
export const MODEL_NAME = /^[^\s/,]+\/[^\s/,][^,]*$/;
