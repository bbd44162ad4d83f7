/* With -DLIBRARY, has functions of its own under libc's names; without, calls them. */
double send(double value);
int getline(char *line, int size, long junk);
int printf(const char *format, ...);

#ifdef LIBRARY
double send(double value)
{
    return value + 1;
}

int getline(char *line, int size, long junk)
{
    *line = (char)junk;
    return size;
}
#else
int main(void)
{
    char line[4];
    printf("%g %d\n", send(2), getline(line, 4, 1));
    return 0;
}
#endif
