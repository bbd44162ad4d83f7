! Uses libgfortran's units, whose locks it reaches through weak references.
program output
  open(10, status="scratch")
  write(10, *) 1
  close(10)
  print *, "done"
end program
