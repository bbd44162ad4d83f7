<?xml version="1.0" encoding="UTF-8"?>
<tview-database version="1">
  <run command="./phases first:0.03 sleep:0.02 second:0.02 thread:0.02" origin="trace/phases-20261230-085817 and others" start="1798621097381379000" duration="3801489000" ranks="3" threads="23" contexts="652" samples="424" partial-stacks="0" lost-samples="0" trace-records="1447" trace-kind="0" hidden-metrics="0" has-gaps="1"/>
  <metric name="cpu time" unit="s" decimals="9" total="1876794126" description="user plus system CPU time" samples="414" sampled="1876794126"/>
  <metric name="MPI time" unit="s" decimals="9" total="1109095703" description="time in MPI calls" run-set="1" samples="0" sampled="0"/>
  <metric name="MPI calls" unit="" decimals="0" total="56" description="calls of MPI" run-set="1" samples="0" sampled="0"/>
  <metric name="MPI bytes" unit="B" decimals="0" total="2097288" description="the size of what MPI calls send, or else receive" run-set="1" samples="0" sampled="0"/>
  <metric name="perf::PAGE-FAULTS" unit="events" decimals="0" total="74" description="read on a timer" run-set="2" samples="10" sampled="74"/>
  <metric name="OpenMP work" unit="s" decimals="9" total="401041114" description="the time that threads work in regions" untraced="1" run-set="3" samples="0" sampled="0"/>
  <metric name="OpenMP wait" unit="s" decimals="9" total="202899576" description="the time that they wait there" untraced="1" run-set="3" samples="0" sampled="0"/>
  <metric name="OpenMP idle" unit="s" decimals="9" total="250342092" description="the time that workers spend between regions" untraced="1" run-set="3" samples="0" sampled="0"/>
  <metric name="I/O time" unit="s" decimals="9" total="1015845" description="the time of calls that use files" run-set="4" samples="0" sampled="0"/>
  <metric name="I/O calls" unit="" decimals="0" total="161" description="calls that use files" run-set="4" samples="0" sampled="0"/>
  <metric name="bytes read" unit="B" decimals="0" total="28643" description="from files, pipes and sockets" run-set="4" samples="0" sampled="0"/>
  <metric name="bytes written" unit="B" decimals="0" total="512261" description="to files, pipes and sockets" run-set="4" samples="0" sampled="0"/>
  <metric name="allocated bytes" unit="B" decimals="0" total="34656" description="that were asked for" untraced="1" run-set="4" samples="0" sampled="0"/>
  <metric name="allocations" unit="" decimals="0" total="9" description="calls that gave memory" untraced="1" run-set="4" samples="0" sampled="0"/>
  <metric name="peak bytes" unit="B" decimals="0" total="20952" description="held at the process's high-water mark" untraced="1" run-set="4" samples="0" sampled="0"/>
  <metric name="leaked bytes" unit="B" decimals="0" total="472" description="still held at the process's end" untraced="1" run-set="4" samples="0" sampled="0"/>
  <metric name="lock wait" unit="s" decimals="9" total="341206496" description="the time until a thread gets a lock that another holds" untraced="1" run-set="5" samples="0" sampled="0"/>
  <metric name="lock blame" unit="s" decimals="9" total="340489968" description="that time, where its holder let it go" untraced="1" run-set="5" samples="0" sampled="0"/>
  <metric name="thread wait" unit="s" decimals="9" total="321694726" description="for conditions, at barriers, and for threads to end" untraced="1" run-set="5" samples="0" sampled="0"/>
  <metric name="GPU kernel time" unit="s" decimals="9" total="110000000" description="the time of kernels, where they were launched" run-set="6" samples="0" sampled="0"/>
  <metric name="GPU copy time" unit="s" decimals="9" total="6125000" description="that of copies and memsets" run-set="6" samples="0" sampled="0"/>
  <metric name="GPU operations" unit="" decimals="0" total="24" description="kernels, copies and memsets" run-set="6" samples="0" sampled="0"/>
  <metric name="GPU bytes" unit="B" decimals="0" total="49000000" description="that were copied or set" run-set="6" samples="0" sampled="0"/>
  <metric name="GPU wait" unit="s" decimals="9" total="112991204" description="the time of calls that synchronise with a GPU" run-set="6" samples="0" sampled="0"/>
  <note text="/old/x86_64-linux-gnu/libc.so.6 no longer exists, so its code is shown by address; put the measured binary or its .struct file in this folder, or say with -R where it is, and build again"/>
  <note text="/old/x86_64-linux-gnu/libmpi.so.40 no longer exists, so its code is shown by address; put the measured binary or its .struct file in this folder, or say with -R where it is, and build again"/>
  <note text="/old/x86_64-linux-gnu/libopen-rte.so.40 no longer exists, so its code is shown by address; put the measured binary or its .struct file in this folder, or say with -R where it is, and build again"/>
  <note text="/old/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_ess_pmi.so no longer exists, so its code is shown by address; put the measured binary or its .struct file in this folder, or say with -R where it is, and build again"/>
  <note text="/old/x86_64-linux-gnu/libopen-pal.so.40 no longer exists, so its code is shown by address; put the measured binary or its .struct file in this folder, or say with -R where it is, and build again"/>
  <note text="/old/x86_64-linux-gnu/libhwloc.so.15 no longer exists, so its code is shown by address; put the measured binary or its .struct file in this folder, or say with -R where it is, and build again"/>
  <note text="/old64/ld-linux-x86-64.so.2 no longer exists, so its code is shown by address; put the measured binary or its .struct file in this folder, or say with -R where it is, and build again"/>
  <note text="/old/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_pml_cm.so no longer exists, so its code is shown by address; put the measured binary or its .struct file in this folder, or say with -R where it is, and build again"/>
  <note text="/old/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_pml_ob1.so no longer exists, so its code is shown by address; put the measured binary or its .struct file in this folder, or say with -R where it is, and build again"/>
  <note text="/old/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_coll_tuned.so no longer exists, so its code is shown by address; put the measured binary or its .struct file in this folder, or say with -R where it is, and build again"/>
  <note text="/old/x86_64-linux-gnu/libinfinipath.so.4 no longer exists, so its code is shown by address; put the measured binary or its .struct file in this folder, or say with -R where it is, and build again"/>
  <note text="/mnt/pinned/libcuda.so.1 no longer exists, so its code is shown by address; put the measured binary or its .struct file in this folder, or say with -R where it is, and build again"/>
  <note text="only 3 of the 8 runs or ranks that are added up measured 'MPI time', 'MPI calls', 'MPI bytes'; ratios with metrics of other runs are left out"/>
  <note text="only 1 of the 8 runs or ranks that are added up measured 'perf::PAGE-FAULTS'; ratios with metrics of other runs are left out"/>
  <note text="only 1 of the 8 runs or ranks that are added up measured 'OpenMP work', 'OpenMP wait', 'OpenMP idle'; ratios with metrics of other runs are left out"/>
  <note text="only 1 of the 8 runs or ranks that are added up measured 'I/O time', 'I/O calls', 'bytes read', 'bytes written', 'allocated bytes', 'allocations', 'peak bytes', 'leaked bytes'; ratios with metrics of other runs are left out"/>
  <note text="only 1 of the 8 runs or ranks that are added up measured 'lock wait', 'lock blame', 'thread wait'; ratios with metrics of other runs are left out"/>
  <note text="only 1 of the 8 runs or ranks that are added up measured 'GPU kernel time', 'GPU copy time', 'GPU operations', 'GPU bytes', 'GPU wait'; ratios with metrics of other runs are left out"/>
</tview-database>
