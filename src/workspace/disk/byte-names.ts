export * from '../../storage/disk/byte-names';
