import type { Command } from 'commander';

export function addBacktest(program: Command): void {
  program.command('backtest');
}
