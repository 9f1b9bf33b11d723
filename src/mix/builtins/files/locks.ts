import { constants } from "node:fs";
import { tryLockDescriptor } from "../../../host/flock.ts";
import { tryRecordLock } from "../../../host/record-locks.ts";
import { locate, realPath, resolvePath } from "../../paths.ts";
import { perScript } from "../../resources.ts";
import { type Builtin, type BuiltinTable, takes } from "../builtin.ts";
import { onPath, openFile } from "./on-path.ts";

const RETRY_MS = 15;
/** The kernel keeps the two apart: a lock of one family does not see one of the other. */
const FAMILIES = { flock: tryLockDescriptor, record: tryRecordLock };

type LockFamily = keyof typeof FAMILIES;

/** The open files that hold a script's locks, by family and real path. */
const locksOf = perScript(
  () => new Map<string, Disposable>(),
  (locks) => {
    for (const lock of locks.values()) lock[Symbol.dispose]();
  },
);

function locking(family: LockFamily): Builtin {
  return takes([1, 2], (args, host) => {
    const options = args.options(1, ["shared", "wait"]);
    const shared = options.bool("shared");
    const deadline = performance.now() + options.amount("wait", 0) * 1000;
    return onPath(args, host, (path) => {
      using opened = new DisposableStack();
      const { descriptor } = opened.use(openFile(path, constants.O_RDWR | constants.O_CREAT, 0o644));
      const key = `${family} ${resolvePath(path)}`;
      if (locksOf(host).has(key)) return true;
      while (!FAMILIES[family](descriptor, shared)) {
        if (performance.now() >= deadline) return false;
        Bun.sleepSync(RETRY_MS);
      }
      locksOf(host).set(key, opened.move());
      return true;
    });
  });
}

function unlocking(family: LockFamily): Builtin {
  return takes(1, (args, host) => {
    const path = locate(host, args.text(0));
    const key = `${family} ${realPath(path) ?? path}`;
    locksOf(host).get(key)?.[Symbol.dispose]();
    return locksOf(host).delete(key);
  });
}

export const LOCKS: BuiltinTable = {
  flock: locking("flock"),
  funlock: unlocking("flock"),
  fcntl_lock: locking("record"),
  fcntl_unlock: unlocking("record"),
};
