/** The variable by which a task's processes are known, wherever they wander. */
export const MARK = "COSAW_MARK";
