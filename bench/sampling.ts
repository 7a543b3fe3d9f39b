export function median(samples: readonly number[]): number {
  const sorted = samples.toSorted((one, other) => one - other);
  const at = (index: number): number => sorted[index] ?? Number.NaN;
  return (at(Math.floor((sorted.length - 1) / 2)) + at(Math.floor(sorted.length / 2))) / 2;
}

/** Samples each arm in turn, and each round begins with another, so that load and drift hit all alike. */
export async function interleave<Arm extends string, Sample>(
  rounds: number,
  arms: Record<Arm, () => Promise<Sample>>,
): Promise<Record<Arm, Sample[]>> {
  const names = Object.keys(arms) as Arm[];
  const samples = Object.fromEntries(names.map((name) => [name, [] as Sample[]])) as Record<Arm, Sample[]>;
  for (let round = 0; round < rounds; round++) {
    const first = round % names.length;
    for (const name of [...names.slice(first), ...names.slice(0, first)])
      samples[name].push(await arms[name]());
  }
  return samples;
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}
