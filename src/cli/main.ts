async function main([command, ...rest]: string[]): Promise<void> {
  // The hook runs on every tool call, so it loads no argument parser. It also must never exit 2.
  if (command === 'hook' && rest[0] !== '--help' && rest[0] !== '-h') {
    const { runHook } = await import('../hooks/run');
    return runHook(rest[0] ?? '');
  }
  const { runCommandLine } = await import('./program');
  return runCommandLine(process.argv);
}

void main(process.argv.slice(2));
