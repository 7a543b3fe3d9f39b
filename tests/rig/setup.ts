// This process has read the variable at its start (see tuning.ts). A small program would only lose time by it.
delete process.env.GLIBC_TUNABLES;
