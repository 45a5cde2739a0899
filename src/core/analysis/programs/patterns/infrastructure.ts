import type { PatternRow } from './row';

/** Commands that tear down a stack, a cluster or a virtual machine. */
export const INFRASTRUCTURE_PATTERNS: readonly PatternRow[] = [
  {
    programs: 'copilot',
    pattern: /^ (?:app|env|svc|job|storage) delete /,
    rule: 'infrastructure-destroy',
    match: 'copilot app delete',
    noMatch: 'copilot app ls',
  },
  {
    programs: 'pulumi',
    pattern: / (?:destroy|down|stack rm|state delete) /,
    rule: 'infrastructure-destroy',
    match: 'pulumi destroy',
    noMatch: 'pulumi up',
  },
  {
    programs: 'cdk aws-cdk cdktf serverless sls sam sst amplify azd helmfile',
    pattern: /^ (?:destroy|remove|delete|down) /,
    rule: 'infrastructure-destroy',
    match: 'cdk --profile prod destroy',
    noMatch: 'cdk deploy',
  },
  {
    programs: 'helm',
    pattern: /^(?!.* (?:repo|plugin|diff|get|status|search) ).* (?:uninstall|delete|del|un) /,
    rule: 'cluster-delete',
    match: 'helm uninstall shop',
    noMatch: 'helm plugin uninstall diff',
  },
  {
    programs: 'eksctl kops argocd flux velero kubeadm talosctl istioctl',
    pattern: / (?:delete|uninstall|reset) /,
    rule: 'cluster-delete',
    match: 'eksctl delete cluster shop',
    noMatch: 'eksctl get cluster',
  },
  {
    programs: 'vagrant minikube kind k3d colima limactl multipass lxc incus vboxmanage virsh',
    pattern: / (?:destroy|delete|purge|unregistervm|undefine|vol-delete) /,
    rule: 'container-data',
    match: 'vagrant destroy',
    noMatch: 'vagrant halt',
  },
  {
    programs: 'wsl',
    pattern: / --unregister /,
    rule: 'container-data',
    match: 'wsl --unregister Ubuntu',
    noMatch: 'wsl --list',
  },
];
