#!/bin/sh
# make-secrets.sh FOLDER POSTGRES_ADDRESS REDIS_ADDRESS
# Makes each secret once. The containers run as different users, so the folder's mounts guard them, not modes.
set -eu
cd "$1"

for name in secret-key database-password redis-password; do
  if [ ! -s "$name" ]; then
    od -An -v -N32 -tx1 /dev/urandom | tr -d ' \n' >"$name.new"
    mv "$name.new" "$name"
  fi
done

echo "postgresql://shoalmark:$(cat database-password)@$2/shoalmark" >database-url
echo "redis://:$(cat redis-password)@$3/0" >redis-url
echo "requirepass $(cat redis-password)" >redis.conf
