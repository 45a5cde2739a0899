import type { Context } from '../context';
import type { Feature } from '../feature';
import type { BridgeControl } from './control';

let loaded: Promise<BridgeControl> | undefined;

/** Most windows never start a bridge, so its code loads at the first command. */
function control(context: Context): Promise<BridgeControl> {
  return (loaded ??= import('./control').then(({ BridgeControl }) => new BridgeControl(context)));
}

export const bridgeFeature: Feature = {
  commands: {
    'belay.startBridge': async (context) => (await control(context)).start(),
    'belay.stopBridge': async (context) => (await control(context)).stop(),
    'belay.copyBridgeDetails': async (context) => (await control(context)).copyDetails(),
    'belay.rotateBridgeToken': async (context) => (await control(context)).rotateToken(),
  },
  stop: async () => (await loaded)?.close(),
};
