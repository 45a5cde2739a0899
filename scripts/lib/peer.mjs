// The guard that the benchmarks measure Belay against.
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { mustSucceed } from './project.mjs';
import { toolCache } from './tool-cache.mjs';

export const PEER = 'cc-safety-net@2.4.5';
export const peerFolder = join(toolCache, 'peer');
export const peerPackage = join(peerFolder, 'node_modules', 'cc-safety-net');

export async function installPeer() {
  if (existsSync(peerPackage)) return;
  mkdirSync(peerFolder, { recursive: true });
  await mustSucceed(['npm', 'install', '--prefix', peerFolder, '--ignore-scripts', '--silent', PEER]);
}
