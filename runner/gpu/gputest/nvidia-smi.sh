#!/bin/sh
# A stand-in for nvidia-smi. The file ../hook, if there is one, runs first.
cd "${0%/*}/../share" || exit 9
# shellcheck source=/dev/null
[ ! -e ../hook ] || . ../hook

gpus=$(echo GPU-*) query=
for arg; do
	case $arg in
	--id=*) gpus=${arg#*=} ;;
	--format=csv,noheader,nounits) ;;
	-L | --query-gpu=* | --query-compute-apps=gpu_uuid,pid) query=$arg ;;
	*) echo "Invalid combination of input arguments." && exit 2 ;;
	esac
done

for gpu in $gpus; do
	[ -d "$gpu" ] || { echo "No devices were found" && exit 6; }
	if [ -e "$gpu/lost" ]; then
		echo "Unable to determine the device handle for GPU0000:17:00.0: Unknown Error"
		[ "$query" = -L ] && continue
		exit 15
	fi
	case $query in
	-L) echo "GPU $(cat "$gpu/index"): $(cat "$gpu/name") (UUID: $gpu)" ;;
	--query-compute-apps=*)
		read -r pids <"$gpu/pids"
		for pid in $pids; do echo "$gpu, $pid"; done
		;;
	*)
		row='' IFS=,
		for field in ${query#*=}; do
			[ -e "$gpu/$field" ] || { echo "Field \"$field\" is not a valid field to query." && exit 2; }
			read -r value <"$gpu/$field"
			row="$row, $value"
		done
		unset IFS
		echo "${row#, }"
		;;
	esac
done
