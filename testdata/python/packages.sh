# Shell functions that make small Python packages in ./venv. They run in its site-packages.
TOP=$PWD
[ ! -d venv ] || cd venv/lib/python3*/site-packages

new_environment() {
    python3 -m venv --without-pip venv && cd venv/lib/python3*/site-packages
}

# library FILE CODE [ARGUMENT...]
library() {
    file=$1 code=$2 && shift 2 && mkdir -p "$(dirname "$file")"
    echo "$code" | gcc -w -std=gnu89 -shared -fPIC -xc - -xnone -Wl,--no-as-needed,-soname,"$(basename "$file")" -o "$file" "$@"
}

# extension FILE STATEMENTS [ARGUMENT...]. It declares the little that it needs, so that no headers are.
extension() {
    file=$1 calls=$2 && shift 2 && name=$(basename "$file" | cut -d. -f1)
    library "$file" "void go(void) { $calls }
        void *PyModuleDef_Init(void *);
        static const void *definition[20] = {(void *)1, [5] = \"$name\"};
        void *PyInit_$name(void) { return PyModuleDef_Init(definition); }" "$@"
    touch "$(dirname "$file")/__init__.py"
}

# opens PACKAGE LIBRARY
opens() {
    echo "import ctypes; ctypes.CDLL(__path__[0] + '/$2')" > "$1/__init__.py"
}

# install NAME VERSION [REQUIREMENT...] records the folder NAME, or $FOLDER, as pip would.
install() {
    info=$1-$2.dist-info folder=${FOLDER:-$1} && mkdir -p "$info"
    printf 'Metadata-Version: 2.1\nName: %s\nVersion: %s\n' "$1" "$2" > "$info/METADATA" && shift 2
    for requirement; do echo "Requires-Dist: $requirement" >> "$info/METADATA"; done
    find "$folder" "$folder.libs" -type f -exec cksum {} + 2>/dev/null | awk '{print $3 ",crc=" $1 "," $2}' > "$info/RECORD"
}

# conda NAME VERSION [DEPENDENCY] records an installed package as conda's.
conda() {
    mkdir -p ../../../conda-meta
    files=$(find "$1" "$1-$2.dist-info" -type f | sed "s|.*|\"${PWD#*/venv/}/&\"|" | paste -sd,)
    echo "{\"name\": \"$1\", \"version\": \"$2\", \"depends\": [${3:+\"$3\"}], \"files\": [$files]}" > "../../../conda-meta/$1.json"
}

# engine VERSION [CODE] installs a package that loads its own library, as torch does.
engine() {
    library engine/lib/libengine.so "void engine_start(){} void engine_stop(){} $2"
    opens engine lib/libengine.so && install engine "$1"
}
