-- CreateTable
CREATE TABLE "Room" (
    "code" TEXT NOT NULL PRIMARY KEY,
    "kind" TEXT NOT NULL,
    "runId" TEXT,
    "streak" INTEGER NOT NULL DEFAULT 0,
    "createdAt" REAL NOT NULL
);

-- CreateTable
CREATE TABLE "Member" (
    "roomCode" TEXT NOT NULL,
    "sessionID" TEXT NOT NULL,
    "alias" TEXT NOT NULL,
    "role" TEXT NOT NULL,
    "seat" INTEGER NOT NULL,

    PRIMARY KEY ("roomCode", "sessionID")
);

-- CreateTable
CREATE TABLE "Thread" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "roomCode" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "title" TEXT,
    "latestSeq" INTEGER NOT NULL DEFAULT 0,
    "createdAt" REAL NOT NULL
);

-- CreateTable
CREATE TABLE "Participant" (
    "threadId" TEXT NOT NULL,
    "sessionID" TEXT NOT NULL,
    "alias" TEXT NOT NULL,
    "readSeq" INTEGER NOT NULL DEFAULT 0,

    PRIMARY KEY ("threadId", "sessionID")
);

-- CreateTable
CREATE TABLE "Message" (
    "threadId" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "senderSessionID" TEXT NOT NULL,
    "senderAlias" TEXT NOT NULL,
    "messageType" TEXT NOT NULL,
    "bytes" INTEGER NOT NULL,
    "createdAt" REAL NOT NULL,
    "text" TEXT NOT NULL,

    PRIMARY KEY ("threadId", "seq")
);

-- CreateTable
CREATE TABLE "Mail" (
    "id" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "sessionID" TEXT NOT NULL,
    "position" INTEGER,
    "roomCode" TEXT NOT NULL,
    "threadId" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "bytes" INTEGER NOT NULL,
    "failure" TEXT
);

-- CreateTable
CREATE TABLE "Actor" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "machine" TEXT NOT NULL,
    "stream" TEXT NOT NULL,
    "format" INTEGER NOT NULL,
    "snapshot" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "open" BOOLEAN NOT NULL,
    "project" TEXT,
    "createdAt" REAL NOT NULL,
    "updatedAt" REAL NOT NULL
);

-- CreateTable
CREATE TABLE "JournalEntry" (
    "stream" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "actorId" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "type" TEXT NOT NULL,
    "format" INTEGER NOT NULL,
    "data" TEXT NOT NULL,
    "state" TEXT,
    "at" REAL NOT NULL,

    PRIMARY KEY ("stream", "seq")
);

-- CreateTable
CREATE TABLE "Effect" (
    "position" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "key" TEXT NOT NULL,
    "actorId" TEXT NOT NULL,
    "subject" TEXT NOT NULL,
    "data" TEXT NOT NULL,
    "halted" BOOLEAN NOT NULL DEFAULT false,
    "heldBy" TEXT
);

-- CreateTable
CREATE TABLE "Timer" (
    "actorId" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "dueAt" REAL NOT NULL,
    "event" TEXT NOT NULL,

    PRIMARY KEY ("actorId", "name")
);

-- CreateTable
CREATE TABLE "Host" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "project" TEXT NOT NULL,
    "pid" INTEGER NOT NULL,
    "released" BOOLEAN NOT NULL DEFAULT false,
    "seenAt" REAL NOT NULL
);

-- CreateTable
CREATE TABLE "Claim" (
    "subject" TEXT NOT NULL PRIMARY KEY,
    "kind" TEXT NOT NULL,
    "project" TEXT NOT NULL,
    "hostId" TEXT NOT NULL,
    "runId" TEXT,
    "updatedAt" REAL NOT NULL
);

-- CreateTable
CREATE TABLE "Participation" (
    "sessionID" TEXT NOT NULL,
    "runId" TEXT NOT NULL,
    "alias" TEXT NOT NULL,
    "workerId" TEXT,

    PRIMARY KEY ("sessionID", "runId")
);

-- CreateTable
CREATE TABLE "Cooldown" (
    "model" TEXT NOT NULL PRIMARY KEY,
    "until" REAL NOT NULL
);

-- CreateTable
CREATE TABLE "Receipt" (
    "callId" TEXT NOT NULL PRIMARY KEY,
    "output" TEXT NOT NULL,
    "at" REAL NOT NULL
);

-- CreateTable
CREATE TABLE "Task" (
    "position" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "id" TEXT NOT NULL,
    "caller" TEXT NOT NULL,
    "messageId" TEXT NOT NULL,
    "contextId" TEXT NOT NULL,
    "project" TEXT NOT NULL,
    "sessionID" TEXT,
    "ownsSession" BOOLEAN NOT NULL,
    "runId" TEXT,
    "status" TEXT NOT NULL,
    "statusAt" REAL NOT NULL
);

-- CreateTable
CREATE TABLE "Webhook" (
    "taskId" TEXT NOT NULL,
    "id" TEXT NOT NULL,
    "caller" TEXT NOT NULL,
    "version" TEXT NOT NULL,
    "target" TEXT NOT NULL,

    PRIMARY KEY ("taskId", "id")
);

-- CreateTable
CREATE TABLE "Token" (
    "name" TEXT NOT NULL PRIMARY KEY,
    "digest" TEXT NOT NULL,
    "createdAt" REAL NOT NULL
);

-- CreateIndex
CREATE UNIQUE INDEX "Room_runId_key" ON "Room"("runId");

-- CreateIndex
CREATE INDEX "Member_sessionID_idx" ON "Member"("sessionID");

-- CreateIndex
CREATE INDEX "Thread_roomCode_idx" ON "Thread"("roomCode");

-- CreateIndex
CREATE INDEX "Participant_sessionID_idx" ON "Participant"("sessionID");

-- CreateIndex
CREATE INDEX "Mail_roomCode_position_idx" ON "Mail"("roomCode", "position");

-- CreateIndex
CREATE UNIQUE INDEX "Mail_sessionID_position_key" ON "Mail"("sessionID", "position");

-- CreateIndex
CREATE INDEX "Actor_machine_createdAt_idx" ON "Actor"("machine", "createdAt");

-- CreateIndex
CREATE INDEX "Actor_machine_open_idx" ON "Actor"("machine", "open");

-- CreateIndex
CREATE INDEX "Actor_stream_idx" ON "Actor"("stream");

-- CreateIndex
CREATE UNIQUE INDEX "Effect_key_key" ON "Effect"("key");

-- CreateIndex
CREATE INDEX "Effect_subject_idx" ON "Effect"("subject");

-- CreateIndex
CREATE INDEX "Timer_dueAt_idx" ON "Timer"("dueAt");

-- CreateIndex
CREATE INDEX "Host_project_idx" ON "Host"("project");

-- CreateIndex
CREATE INDEX "Claim_hostId_idx" ON "Claim"("hostId");

-- CreateIndex
CREATE INDEX "Claim_runId_idx" ON "Claim"("runId");

-- CreateIndex
CREATE INDEX "Participation_runId_idx" ON "Participation"("runId");

-- CreateIndex
CREATE INDEX "Receipt_at_idx" ON "Receipt"("at");

-- CreateIndex
CREATE UNIQUE INDEX "Task_id_key" ON "Task"("id");

-- CreateIndex
CREATE UNIQUE INDEX "Task_runId_key" ON "Task"("runId");

-- CreateIndex
CREATE INDEX "Task_contextId_idx" ON "Task"("contextId");

-- CreateIndex
CREATE INDEX "Task_sessionID_idx" ON "Task"("sessionID");

-- CreateIndex
CREATE INDEX "Task_statusAt_idx" ON "Task"("statusAt");

-- CreateIndex
CREATE INDEX "Task_caller_statusAt_idx" ON "Task"("caller", "statusAt");

-- CreateIndex
CREATE INDEX "Task_status_idx" ON "Task"("status");

-- CreateIndex
CREATE UNIQUE INDEX "Task_caller_messageId_key" ON "Task"("caller", "messageId");

-- CreateIndex
CREATE UNIQUE INDEX "Token_digest_key" ON "Token"("digest");
