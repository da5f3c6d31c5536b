/** The clock for hangs and for a run's length. A loaded machine does not stretch it. */
export function cpuSeconds(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}
