-- DropIndex
DROP INDEX "Actor_machine_open_idx";

-- AlterTable
ALTER TABLE "JournalEntry" ADD COLUMN "checksum" INTEGER;
ALTER TABLE "JournalEntry" ADD COLUMN "patch" TEXT;
ALTER TABLE "JournalEntry" ADD COLUMN "snapshot" TEXT;
ALTER TABLE "JournalEntry" ADD COLUMN "snapshotFormat" INTEGER;

-- CreateTable
CREATE TABLE "FinishedRun" (
    "runId" TEXT NOT NULL PRIMARY KEY,
    "project" TEXT NOT NULL,
    "endedAt" REAL NOT NULL,
    "words" TEXT NOT NULL,
    "summary" TEXT NOT NULL,
    "spending" TEXT NOT NULL
);

-- CreateTable
CREATE TABLE "DailySpending" (
    "day" TEXT NOT NULL,
    "project" TEXT NOT NULL,
    "model" TEXT NOT NULL,
    "cost" REAL NOT NULL,
    "tokens" REAL NOT NULL,

    PRIMARY KEY ("day", "project", "model")
);

-- CreateTable
CREATE TABLE "PullRequest" (
    "url" TEXT NOT NULL PRIMARY KEY,
    "runId" TEXT NOT NULL,
    "watched" BOOLEAN NOT NULL,
    "followUps" INTEGER NOT NULL DEFAULT 0,
    "answered" TEXT NOT NULL DEFAULT '[]'
);

-- CreateTable
CREATE TABLE "RemoteRun" (
    "runId" TEXT NOT NULL PRIMARY KEY,
    "cluster" TEXT NOT NULL,
    "sessionID" TEXT NOT NULL,
    "reported" TEXT NOT NULL DEFAULT '[]'
);

-- RedefineTables
PRAGMA defer_foreign_keys=ON;
PRAGMA foreign_keys=OFF;
CREATE TABLE "new_Effect" (
    "position" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "key" TEXT NOT NULL,
    "actorId" TEXT NOT NULL,
    "subject" TEXT NOT NULL,
    "format" INTEGER NOT NULL DEFAULT 1,
    "data" TEXT NOT NULL,
    "halted" BOOLEAN NOT NULL DEFAULT false,
    "heldBy" TEXT
);
INSERT INTO "new_Effect" ("actorId", "data", "halted", "heldBy", "key", "position", "subject") SELECT "actorId", "data", "halted", "heldBy", "key", "position", "subject" FROM "Effect";
DROP TABLE "Effect";
ALTER TABLE "new_Effect" RENAME TO "Effect";
CREATE UNIQUE INDEX "Effect_key_key" ON "Effect"("key");
CREATE INDEX "Effect_subject_idx" ON "Effect"("subject");
CREATE TABLE "new_Timer" (
    "actorId" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "dueAt" REAL NOT NULL,
    "format" INTEGER NOT NULL DEFAULT 1,
    "event" TEXT NOT NULL,

    PRIMARY KEY ("actorId", "name")
);
INSERT INTO "new_Timer" ("actorId", "dueAt", "event", "name") SELECT "actorId", "dueAt", "event", "name" FROM "Timer";
DROP TABLE "Timer";
ALTER TABLE "new_Timer" RENAME TO "Timer";
CREATE INDEX "Timer_dueAt_idx" ON "Timer"("dueAt");
PRAGMA foreign_keys=ON;
PRAGMA defer_foreign_keys=OFF;

-- CreateIndex
CREATE INDEX "FinishedRun_endedAt_idx" ON "FinishedRun"("endedAt");

-- CreateIndex
CREATE INDEX "FinishedRun_project_endedAt_idx" ON "FinishedRun"("project", "endedAt");

-- CreateIndex
CREATE INDEX "Actor_machine_open_createdAt_idx" ON "Actor"("machine", "open", "createdAt");

-- CreateIndex
CREATE INDEX "Actor_project_machine_open_createdAt_idx" ON "Actor"("project", "machine", "open", "createdAt");
