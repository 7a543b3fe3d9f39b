// What 0.1.0 stored of a run, as far as the upgrade reads it. The other fields pass through as they are.

export interface Check {
  command: string;
  status: string;
}

export interface ChangedFile {
  path: string;
  change: string;
  from?: string;
  added: number;
  removed: number;
}

export interface Assignment {
  brief: { kind: "plan" | "implement" | "rework" | "review" };
}

export interface Seat {
  role: "planner" | "implementer" | "reviewer";
  lane: number | null;
  assignment: Assignment | null;
}

export interface Run {
  id: string;
  task: string;
  startedAt: number;
  end: { outcome: string; reason: string; at: number } | null;
  settings: { checks: string[]; land: string; budget: object };
  budget: object;
  workspace: { mode: string; branch?: string; whyInPlace?: string; recoveryRef?: string } | null;
  jobs: { type: string; lane: number | null }[];
  seats: Seat[];
  members: { usage: { cost: number; tokens: number } }[];
  plan: { note: string } | null;
  waived: string[];
  steps: { title: string; state: string; lane: number | null; unchanged: boolean }[];
  round: number;
  maxRounds: number;
  inspection: {
    tree: string;
    checks: Check[];
    changes: { files: ChangedFile[]; fileCount: number; affectChecks: string[] };
  } | null;
  review: { verdict: string; note: string; findings: string[]; tree: string } | null;
  earlierFindings: string[];
  comparison: { tree: string } | null;
  landing: { status: string; branch?: string; command?: string; files?: string[] } | null;
  announced: string[];
}
