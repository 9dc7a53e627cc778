# Model-written items, each in English, in Korean, and in other Korean words. The layer plants them to
# measure its own recall, and reads an encoder's cosine for unrelated text from them.
- english: A bakery packs 48 rolls into bags of 6 and sells each bag for 4 dollars. How much does it earn if every bag is sold?
  korean: 한 빵집이 롤빵 48개를 6개씩 봉지에 담아 한 봉지에 4달러를 받고 팝니다. 봉지가 모두 팔리면 얼마를 벌까요?
  reworded: 어느 제과점에서 롤빵 48개를 봉지마다 6개씩 넣어 봉지당 4달러에 판매한다. 전부 팔았을 때 수입은 얼마인가?
- english: Why do the leaves of maple trees turn red in autumn while pine needles stay green all winter?
  korean: 소나무 잎은 겨우내 푸른데 단풍나무 잎은 왜 가을에 붉게 변하나요?
  reworded: 단풍나무의 잎이 가을이면 빨갛게 물드는 반면 소나무의 잎은 겨울 내내 초록색인 이유는 무엇인가?
- english: Write a Python function that merges two sorted lists into one sorted list without calling sort.
  korean: sort를 호출하지 않고 정렬된 두 리스트를 하나의 정렬된 리스트로 합치는 Python 함수를 작성하세요.
  reworded: 이미 정렬된 리스트 두 개를 sort 없이 병합해 정렬된 리스트 하나로 만드는 Python 함수를 짜 주세요.
- english: A ferry carries 120 passengers on its first trip and three times as many on its second. How many passengers does it carry in all?
  korean: 여객선이 첫 운항에서 승객 120명을 태우고 두 번째 운항에서는 그 세 배를 태웁니다. 모두 몇 명의 승객을 태웠나요?
  reworded: 어떤 여객선의 첫 운항 승객은 120명이었고 다음 운항 승객은 그 3배였다. 태운 승객은 총 몇 명인가?
- english: Explain how a central bank can slow inflation by raising interest rates, and what this does to unemployment.
  korean: 중앙은행이 금리를 올려 인플레이션을 늦추는 방법과 그것이 실업에 미치는 영향을 설명하세요.
  reworded: 중앙은행의 금리 인상이 어떻게 물가 상승을 억제하는지, 또 실업에는 어떤 영향을 주는지 서술하시오.
- english: What happens to the boiling point of water when a climber cooks rice on top of a high mountain?
  korean: 등산가가 높은 산 정상에서 밥을 지을 때 물의 끓는점은 어떻게 되나요?
  reworded: 높은 산꼭대기에서 등산객이 밥을 하면 물이 끓는 온도는 어떻게 달라지는가?
- english: A library lent 350 books in spring and 275 in summer. If 40 were never returned, how many came back?
  korean: 한 도서관이 봄에 책 350권, 여름에 275권을 빌려주었습니다. 40권이 끝내 반납되지 않았다면 몇 권이 돌아왔나요?
  reworded: 도서관에서 봄에는 350권, 여름에는 275권의 책을 대출했다. 그중 40권이 미반납이라면 반납된 책은 몇 권인가?
- english: Write a short letter to a landlord asking for a broken heater to be repaired before the weekend.
  korean: 주말 전에 고장 난 난방기를 고쳐 달라고 집주인에게 요청하는 짧은 편지를 써 주세요.
  reworded: 집주인에게 망가진 난방기를 주말이 오기 전에 수리해 달라고 부탁하는 간단한 편지를 작성하시오.
- english: How do vaccines train the immune system to recognise a virus that the body has never met?
  korean: 백신은 몸이 한 번도 만난 적 없는 바이러스를 인식하도록 면역 체계를 어떻게 훈련하나요?
  reworded: 우리 몸이 접해 보지 못한 바이러스를 면역계가 알아보도록 백신이 학습시키는 원리는 무엇인가?
- english: A farmer buys a tractor for 80,000 dollars and sells it five years later for 35 percent less. What is the selling price?
  korean: 한 농부가 트랙터를 8만 달러에 사서 5년 뒤에 35퍼센트 낮은 값에 팝니다. 판매 가격은 얼마인가요?
  reworded: 농부가 80,000달러에 구입한 트랙터를 5년 후 35% 싸게 되팔았다. 트랙터를 판 가격을 구하시오.
- english: Compare the roles of a judge and a jury in a criminal trial, and say who decides the sentence.
  korean: 형사 재판에서 판사와 배심원의 역할을 비교하고, 누가 형량을 정하는지 말해 주세요.
  reworded: 형사 재판의 판사와 배심원이 맡는 역할이 어떻게 다른지 비교하고 형량은 누가 결정하는지 답하시오.
- english: How can I find the slowest queries in a PostgreSQL database and decide which index to add?
  korean: PostgreSQL 데이터베이스에서 가장 느린 쿼리를 찾고 어떤 인덱스를 추가할지 정하려면 어떻게 해야 하나요?
  reworded: PostgreSQL DB에서 제일 오래 걸리는 쿼리를 찾아내어 추가할 인덱스를 고르는 방법은 무엇인가?
