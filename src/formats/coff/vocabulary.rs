//! The names of the C library and the commonest of the Windows API.

/// Each may also end in `_s`.
pub const C_LIBRARY: &str = "\
    abort abs access asctime at_quick_exit atexit atof atoi atol atoll bsearch btowc c16rtomb \
    c32rtomb calloc chdir chmod chsize clearerr clock close creat ctime cwait difftime div dup \
    dup2 ecvt environ execl execle execlp execlpe execv execve execvp execvpe exit fclose fcvt \
    fdopen feclearexcept fegetenv fegetexceptflag fegetround feholdexcept feof feraiseexcept \
    ferror fesetenv fesetexceptflag fesetround fetestexcept feupdateenv fflush fgetc fgetchar \
    fgetpos fgets fgetwc fgetwchar fgetws filelength fileno fopen fprintf fputc fputchar fputs \
    fputwc fputwchar fputws fread free freopen fscanf fseek fsetpos fstat ftell ftime fwide \
    fwprintf fwrite fwscanf gcvt getc getch getchar getche getcwd getenv getpid gets getw getwc \
    getwchar gmtime imaxabs imaxdiv is_wctype isalnum isalpha isascii isatty isblank iscntrl \
    iscsym iscsymf isdigit isgraph isleadbyte islower isprint ispunct isspace isupper iswalnum \
    iswalpha iswascii iswblank iswcntrl iswctype iswdigit iswgraph iswlower iswprint iswpunct \
    iswspace iswupper iswxdigit isxdigit itoa kbhit labs ldiv lfind llabs lldiv localeconv \
    localtime longjmp lsearch lseek ltoa malloc mblen mbrlen mbrtoc16 mbrtoc32 mbrtowc mbsinit \
    mbsrtowcs mbstowcs mbtowc memccpy memchr memcmp memcpy memicmp memmove memset mkdir mktemp \
    mktime open perror printf putc putch putchar putenv puts putw putwc putwchar qsort \
    quick_exit raise rand read realloc remove rename rewind rmdir rmtmp scanf set_terminate \
    setbuf setjmp setlocale setmode setvbuf signal snprintf sopen spawnl spawnle spawnlp \
    spawnlpe spawnv spawnve spawnvp spawnvpe sprintf srand sscanf stat strcat strchr strcmp \
    strcmpi strcoll strcpy strcspn strdup strerror strftime stricmp stricoll strlen strlwr \
    strncat strncmp strncpy strnicmp strnlen strnset strpbrk strrchr strrev strset strspn strstr \
    strtod strtof strtoimax strtok strtol strtold strtoll strtoul strtoull strtoumax strupr \
    strxfrm swab swprintf swscanf system tell tempnam terminate time timespec_get tmpfile tmpnam \
    toascii tolower toupper towctrans towlower towupper tzset ultoa umask ungetc ungetch ungetwc \
    unlink utime vfprintf vfscanf vfwprintf vprintf vscanf vsnprintf vsprintf vsscanf vswprintf \
    vwprintf wcrtomb wcscat wcschr wcscmp wcscoll wcscpy wcscspn wcsdup wcsftime wcsicmp \
    wcsicoll wcslen wcslwr wcsncat wcsncmp wcsncpy wcsnicmp wcsnlen wcsnset wcspbrk wcsrchr \
    wcsrev wcsrtombs wcsset wcsspn wcsstr wcstod wcstof wcstoimax wcstok wcstol wcstold wcstoll \
    wcstombs wcstoul wcstoull wcstoumax wcsupr wcsxfrm wctob wctomb wctrans wctype wmemchr \
    wmemcmp wmemcpy wmemmove wmemset wprintf write wscanf";

/// Each may also end in `f` or `l`.
pub const MATHEMATICS: &str = "\
    acos acosh asin asinh atan atan2 atanh cabs cacos cacosh carg casin casinh catan catanh cbrt \
    ccos ccosh ceil cexp cimag clog clog10 conj copysign cos cosh cpow cproj creal csin csinh \
    csqrt ctan ctanh erf erfc exp exp2 expm1 fabs fdim floor fma fmax fmin fmod frexp hypot \
    ilogb j0 j1 jn ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround modf nan \
    nearbyint nextafter nexttoward pow remainder remquo rint round scalbln scalbn sin sincos \
    sinh sqrt tan tanh tgamma trunc y0 y1 yn";

/// Each may also end in `Ex`, then in `A` or `W`.
pub const WINDOWS_API: &str = "\
    AcquireSRWLockExclusive AcquireSRWLockShared AddDllDirectory AddVectoredExceptionHandler \
    BCryptGenRandom CancelIo CloseHandle CoCreateInstance CoInitialize CoTaskMemFree \
    CoUninitialize CommandLineToArgvW CopyFile CreateDirectory CreateEvent CreateFile \
    CreateFileMapping CreateIoCompletionPort CreateMutex CreateNamedPipe CreatePipe \
    CreateProcess CreateSemaphore CreateThread CreateWindow CryptAcquireContext CryptGenRandom \
    CryptReleaseContext DebugBreak DecodePointer DefWindowProc DeleteCriticalSection DeleteFile \
    DestroyWindow DeviceIoControl DisableThreadLibraryCalls DispatchMessage DuplicateHandle \
    EncodePointer EnterCriticalSection ExitProcess ExitThread ExpandEnvironmentStrings \
    FileTimeToSystemTime FindClose FindFirstFile FindNextFile FlsAlloc FlsFree FlsGetValue \
    FlsSetValue FlushFileBuffers FlushInstructionCache FormatMessage FreeLibrary GetACP \
    GetCommandLine GetComputerName GetConsoleMode GetConsoleScreenBufferInfo GetCurrentDirectory \
    GetCurrentProcess GetCurrentProcessId GetCurrentThread GetCurrentThreadId \
    GetEnvironmentVariable GetExitCodeProcess GetExitCodeThread GetFileAttributes \
    GetFileInformationByHandle GetFileSize GetFileType GetFinalPathNameByHandle GetFullPathName \
    GetLastError GetLocalTime GetLogicalProcessorInformation GetMaximumProcessorCount \
    GetMaximumProcessorGroupCount GetMessage GetModuleFileName GetModuleHandle \
    GetNativeSystemInfo GetOverlappedResult GetProcAddress GetProcessAffinityMask GetProcessHeap \
    GetProcessTimes GetQueuedCompletionStatus GetStartupInfo GetStdHandle GetSystemDirectory \
    GetSystemInfo GetSystemMetrics GetSystemTime GetSystemTimeAsFileTime \
    GetSystemTimePreciseAsFileTime GetTempFileName GetTempPath GetTickCount GetTickCount64 \
    GetTimeZoneInformation GetUserName GetVersion GlobalAlloc GlobalFree GlobalMemoryStatus \
    HeapAlloc HeapCreate HeapDestroy HeapFree HeapReAlloc InitOnceBeginInitialize \
    InitOnceComplete InitOnceExecuteOnce InitializeConditionVariable InitializeCriticalSection \
    InitializeCriticalSectionAndSpinCount InitializeSRWLock IsDebuggerPresent \
    IsProcessorFeaturePresent LeaveCriticalSection LoadLibrary LocalAlloc LocalFree LockFile \
    MapViewOfFile MessageBox MoveFile MultiByteToWideChar OpenProcess OutputDebugString \
    PeekMessage PeekNamedPipe PostMessage PostQuitMessage QueryPerformanceCounter \
    QueryPerformanceFrequency RaiseException ReadConsole ReadFile RegCloseKey RegOpenKey \
    RegQueryValue RegisterClass ReleaseMutex ReleaseSRWLockExclusive ReleaseSRWLockShared \
    ReleaseSemaphore RemoveDirectory ResetEvent ResumeThread RtlCaptureContext \
    RtlCaptureStackBackTrace RtlLookupFunctionEntry RtlUnwind RtlVirtualUnwind SendMessage \
    SetConsoleCtrlHandler SetConsoleMode SetConsoleOutputCP SetConsoleTextAttribute \
    SetCurrentDirectory SetDllDirectory SetEndOfFile SetEnvironmentVariable SetErrorMode \
    SetEvent SetFileAttributes SetFilePointer SetHandleInformation SetLastError \
    SetThreadAffinityMask SetThreadPriority SetUnhandledExceptionFilter ShowWindow Sleep \
    SleepConditionVariableCS SleepConditionVariableSRW SuspendThread SwitchToThread \
    SystemTimeToFileTime TerminateProcess TlsAlloc TlsFree TlsGetValue TlsSetValue \
    TranslateMessage TryAcquireSRWLockExclusive TryEnterCriticalSection UnhandledExceptionFilter \
    UnlockFile UnmapViewOfFile VirtualAlloc VirtualFree VirtualProtect VirtualQuery WSACleanup \
    WSAGetLastError WSAIoctl WSAStartup WaitForMultipleObjects WaitForSingleObject \
    WakeAllConditionVariable WakeConditionVariable WideCharToMultiByte WriteConsole WriteFile \
    accept bind closesocket connect freeaddrinfo getaddrinfo gethostbyname gethostname \
    getnameinfo getpeername getsockname getsockopt htonl htons inet_addr inet_ntoa inet_ntop \
    inet_pton ioctlsocket listen lstrcmp lstrcmpi lstrcpy lstrlen ntohl ntohs recv recvfrom \
    select send sendto setsockopt shutdown socket timeGetTime wsprintf";
