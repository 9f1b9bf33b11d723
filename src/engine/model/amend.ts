/** Changes several fields at once. Unlike `Object.assign`, it holds their names and values to the target's type. */
export function amend<T extends object>(target: T, change: NoInfer<Partial<T>>): T {
  return Object.assign(target, change);
}
