export * from '../../storage/disk/disk-view';
