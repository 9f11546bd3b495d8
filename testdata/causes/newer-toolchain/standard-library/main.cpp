void later() __asm__(
    "_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE23_M_from_a_later_releaseEv");
int main() { later(); }
